// A graph as it is being lowered, node by node, and what is known of its values so far.
#pragma once

#include <deque>

#include "onnx/lowering/terms.hpp"
#include "onnx/operators/definition.hpp"

namespace stw::graph::onnx {

struct Facts {
  stw_dtype dtype = 0;         // or 0
  std::optional<Shape> shape;  // with -1 for an unknown size
  Tensor constant;             // its value, if that is small and the same in every run
  Tensor terms;                // or, for each element, its place among the lowering's terms
  const Node* producer = nullptr;
  ValueId same_as = kAbsent;  // an earlier value that its readers take in its place
  int32_t reads = 0;          // in the given graph
  bool output = false;
  bool changed = false;      // in place, by some node
  bool frozen = false;       // it is not trained for as long as the plan holds
  bool weighs_rows = false;  // only a MatMul reads it, on the left, as it does attention's weights

  int64_t ndim() const { return shape ? shape->ndim() : -1; }
  // -1 if it is unknown, or there is no such axis.
  int64_t dim(int64_t axis) const;
  bool is_float() const { return dtype != 0 && is_floating(dtype); }
};

class Lowering {
 public:
  Lowering(Graph& graph, std::span<const ValueId> non_constant);
  // Lowers each of the graph's nodes. Its inputs' facts may be set first.
  void run();
  // Runs, and puts the lowered nodes in the graph.
  void finish() &&;

  Graph& graph() const { return graph_; }
  // Those of kAbsent are that nothing is known.
  Facts& operator[](ValueId value) { return facts_[value + 1]; }
  // Of an input that the node may lack.
  Facts& input(const Node& node, size_t place);
  bool is_quantized(ValueId value) const;

  // A constant, on the host, and a setting that is constant. Otherwise null.
  Tensor constant(ValueId value);
  static Tensor setting(const Node& node, size_t input);
  // Whether it is a constant with one element, which is `number` within the rounding of a float.
  bool is_number(ValueId value, double number);
  // Likewise, in a shape that adds no axes to `data`.
  bool is_scalar(ValueId value, double number, ValueId data);

  // The lowered node that makes the value, if it is a call of that operator; otherwise null.
  const Node* made_by(ValueId value, std::string_view name);

  ValueId add_value();
  // Adds a node that makes `output`, and has the name of the one that is being lowered.
  Node& emit(const Operator* op, std::span<const ValueId> inputs, ValueId output);
  Node& emit(const char* strewn_name, std::initializer_list<ValueId> inputs, ValueId output);
  // Has the readers of the node's first output read `value`.
  void forward(const Node& node, ValueId value);

  std::vector<Term> terms;
  bool outermost = false;  // whether the graph is no subgraph

 private:
  void lower_onnx(Node node);
  void hoist_settings(Node& node);
  void decode_tables(Node& node);
  bool fold(const Node& node);
  void emit_constant(ValueId output, const Tensor& value);
  Node& add(Node node);
  void publish(ValueId value);

  Graph& graph_;
  std::deque<Facts> facts_;
  std::deque<Node> nodes_;
  // Of the node that is being lowered.
  std::string name_;
  bool unrecorded_ = false, serves_ = false;
  std::vector<ValueId> dims_;  // for each value, the one that lists its terms at run time
};

inline bool is(const Node& node, std::string_view name) { return node.op->name == name; }
// `names` has spaces between them.
bool is_among(const Node& node, std::string_view names);

// inference.cpp: the types and shapes of an ONNX node's outputs.
void infer(Lowering& lowering, const Node& node);

// arithmetic.cpp

// Gives the node's output its terms, if it has any, or its constant if they are all numbers.
void track_terms(Lowering& lowering, const Node& node);
// The term of each element of a value or a setting; none if they are unknown.
std::vector<Term> terms_of(Lowering& lowering, ValueId value);
std::vector<Term> terms_of_setting(Lowering& lowering, const Node& node, size_t input);
// Of a value whose number of axes is known, and an axis from 0.
Term dim_term(Lowering& lowering, ValueId value, int64_t axis);

// stable.cpp

// Sets `weighs_rows`, before any node is lowered.
void find_attention(Lowering& lowering);
// In attention, a row that is wholly masked gets zeros, as in PyTorch.
const Operator* softmax_for(const Facts& result);

// These emit what stands for the node, or give false and emit nothing.
bool translate(Lowering& lowering, const Node& node);
bool stabilize(Lowering& lowering, const Node& node);
bool fuse(Lowering& lowering, const Node& node);
bool replace_bag_loop(Lowering& lowering, const Node& node);

}  // namespace stw::graph::onnx
