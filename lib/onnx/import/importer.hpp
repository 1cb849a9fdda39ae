// Turns ONNX's nodes into Strewn's. That is done for each plan, since the best spelling depends on
// which initializers are constant, trainable or quantised, and on their shapes.
#pragma once

#include <unordered_set>

#include "graph/operators/operators.hpp"
#include "graph/uses.hpp"
#include "onnx/definition.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {

// The hook that each ONNX operator carries: see `FileOperator::import`.
void import_graph(Context& context, Graph& graph, std::span<const ValueId> non_constant);

enum class Nesting : uint8_t {
  kMain,
  kSubgraph,
  // For a subgraph that is imported only to be matched against a pattern. Both branches of an If
  // are imported in line, and joined by a `where`.
  kFlattened,
};

// Builds one of Strewn's graphs.
class Importer : public Builder {
 public:
  Importer(Context& context, Graph& graph) : Builder(graph), context(context), graph_(graph) {}

  // Imports the nodes of `source` for these inputs, and gives its outputs.
  std::vector<ValueId> add_graph(const Graph& source, std::span<const ValueId> inputs,
                                 Nesting nesting);
  // Drops what no output needs, and brings the constants to the context's device.
  void finish(std::vector<ValueId> outputs) &&;

  Context& context;
  std::unordered_set<ValueId> shared;  // the values that several of the file's nodes read

 private:
  Graph& graph_;
  ValueId first_new_ = static_cast<ValueId>(graph_.values.size());
};

// A graph of the file, and how its values are read.
struct SourceGraph {
  SourceGraph(const Graph& graph, Nesting nesting);

  const Graph& graph;
  Nesting nesting;
  Uses uses;
  // For each value: only a MatMul reads it, on the left, as it does the weights of attention.
  std::vector<uint8_t> weighs_rows;
};

// One ONNX node, as its operator's rule sees it. Its inputs are already values of the builder.
class NodeImport {
 public:
  // kAbsent if it is left out.
  ValueId operator[](size_t input) const { return input < inputs.size() ? inputs[input] : kAbsent; }
  Type type(size_t input) const { return builder.type((*this)[input]); }
  // Whether it is an initializer of the model, and no constant of a node or of a subgraph.
  bool is_weight(size_t input) const;

  bool has(const char* attribute) const { return node.attributes.find(attribute) != nullptr; }
  int64_t integer(std::string_view attribute, int64_t otherwise = 0) const;
  double real(const char* attribute, double otherwise) const;
  // The place of a string attribute among `choices`, of which the first is the default.
  int64_t choice(const char* attribute, std::initializer_list<std::string_view> choices) const;
  int64_t opset() const { return source.graph.opset; }
  const char* strewn_name() const { return operator_of(node).strewn; }

  ValueId emit(std::string_view op, Values operands, Arguments arguments = {},
               size_t count = 1) const {
    return builder.emit(op, operands, arguments, count);
  }
  ValueId like(ValueId value, double number) const { return builder.scalar_like(value, number); }

  // For the outputs after the first, which the rule returns.
  bool is_read(size_t output) const;
  void give(size_t output, ValueId value);
  // Gives all outputs from consecutive values, and returns the first.
  ValueId give_all(ValueId first);

  Importer& builder;
  const SourceGraph& source;
  const Node& node;
  std::vector<ValueId> inputs, outputs;
};

// What the rules of several families use. They are in common.cpp.

// The rule of an operator that is one of Strewn's by another name.
ValueId same_call(NodeImport& node);
ValueId shape_of(Builder& builder, ValueId data);
// The size of one axis, as a scalar.
ValueId size_along(Builder& builder, ValueId data, int64_t axis);
// The list of the axes from `first` to the last.
ValueId axes_from(Builder& builder, ValueId data, int64_t first);
// 0 to `count` - 1.
ValueId positions(Builder& builder, ValueId count);
// The position of each element along an axis, in a shape that broadcasts to the data's.
ValueId positions_along(Builder& builder, ValueId data, int64_t axis);
// Broadcast with a list of sizes. The data itself if those are known to be its own.
ValueId expanded(Builder& builder, ValueId data, ValueId sizes);
// In a type that is wide enough for several steps. Integers become i64, or f64 with `to_floating`.
ValueId widened(Builder& builder, ValueId data, bool to_floating = false);
// In the data's type. No `axes` means all of them, or none with `only_listed`.
ValueId reduced(Builder& builder, ValueId data, ValueId axes, stw_reduce reduce, bool keep_axes,
                bool only_listed = false);
// The value where it is finite, and otherwise 0.
ValueId finite_or_zero(Builder& builder, ValueId value);

}  // namespace stw::onnx
