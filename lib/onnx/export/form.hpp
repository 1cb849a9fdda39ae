// The standard form of one of Strewn's nodes: ONNX nodes that give its results.
#pragma once

#include <strewn/operators.h>

#include "graph/strewn_operator.hpp"
#include "onnx/export/term.hpp"
#include "onnx/names.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx::forms {

// Thrown for a call that ONNX cannot express, or not in the graph's opset.
struct NoStandardForm : std::exception {};

// What the forms of a graph's nodes share. Its values start as those of the given graph.
struct Draft {
  ValueId add_value(Value value, const std::string& stem);

  Graph graph;
  std::vector<ValueId> latest;     // of each given value, after the changes in place so far
  std::vector<Encoding> packings;  // of each given value
  ValueNames names;
};

// Reads a node's arguments, by their names in C, and adds its nodes to the draft.
//
// Forms work in few types, which every runtime has: f32, f64 and i64. Narrower operands are widened
// and the results are cast back. Indices are i64 and count from 0.
class Form {
 public:
  Form(Draft& draft, const Node& node);

  // Null for an optional one that is left out. `item` is a place in a list.
  Term input(const char* name, int64_t item = 0);
  // In its own type and from the graph's index base, for operators that only move elements.
  Term given(const char* name, int64_t item = 0);
  // The same, but a quantised table stays bytes.
  Term stored(const char* name, int64_t item = 0);
  // The bytes of a quantised table if the node's result is one too, and otherwise as `given`.
  Term passed_on(const char* name);
  // The node's first input or its second, as `input` gives them.
  Term operator[](size_t position);
  int64_t list_length() const;
  int64_t ndim(const char* name) const;
  int64_t result_ndim() const;
  Encoding packing(const char* name, int64_t item = 0) const;

  int64_t integer(const char* name) const;
  double real(const char* name) const;
  const std::vector<int64_t>& integers(const char* name) const;
  // The attributes "axis" and "axes", from 0, of the input `name`.
  int64_t axis(const char* name) const;
  Axes axes(const char* name) const;

  int64_t base() const { return draft_.graph.index_base; }
  int64_t opset() const { return draft_.graph.opset; }
  void require_opset(int64_t first) const;

  // Doubles have this type: that of the widened data, or else of the result.
  stw_dtype working_type;
  // Whether the results may have another type than the node's own.
  bool casts_results = false;

  Term term(const Operand& operand);
  Term number(double value, stw_dtype dtype);
  Term list(std::span<const int64_t> values);
  Term list(const Shape& values) { return list(std::span(values.begin(), values.end())); }
  Term list(std::initializer_list<int64_t> values) { return list(std::span(values)); }
  Term widened(Term term, stw_dtype dtype);
  Term from_base(Term positions) const { return base() == 0 ? positions : positions + base(); }

  // Gives the first output. The others are the values that follow it.
  Term add_node(const char* op, std::span<const Term> inputs,
                std::initializer_list<Setting> settings, size_t outputs = 1);

  bool wants(size_t output) const;
  // The term may not be used afterwards. For an operator that works in place, the first result is
  // the destination's next state.
  void give(size_t output, Term result);

  const Value& declared(const char* name, int64_t item = 0) const;

 private:
  size_t position_of(const char* name, int64_t item) const;
  ValueId input_at(size_t position) const;
  const Value& result() const;
  Term constant(const Tensor& tensor);

  Draft& draft_;
  const Node& node_;
  std::span<const graph::Parameter> parameters_;
  std::vector<const graph::Parameter*> input_parameters_;
  int64_t list_length_ = 0;
  size_t first_node_;
  ValueId first_value_;
};

// A row of the table. An `_into` or `_inplace` operator has the row of its plain form.
struct Recipe {
  const char* name;
  // Gives the first result, and hands any others to `give`.
  Term (*write)(Form& form, const char* op);
  const char* op = nullptr;  // for a function that serves several rows
};

std::span<const Recipe> elementwise_recipes();
std::span<const Recipe> indexing_recipes();
std::span<const Recipe> layout_recipes();
std::span<const Recipe> network_recipes();
std::span<const Recipe> order_recipes();
std::span<const Recipe> pooling_recipes();

// What several families use.

Term activate(Term data, stw_activation activation);
// The f32 rows that bytes [..., bytes per row] of a quantised table stand for.
Term decode_rows(Term bytes, const Encoding& packing);
// ScatterElements along an axis, for any reduction but the mean.
Term scatter(Term data, Term indices, Term source, int64_t axis, stw_reduce reduce);
// What a reduction starts from.
double identity_of(stw_reduce reduce);
// For each of `count` members, the last of the rising `starts` that is not past it.
Term segment_ids(Term starts, Term count);

}  // namespace stw::onnx::forms
