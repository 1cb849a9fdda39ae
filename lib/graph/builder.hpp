// Adds nodes to a graph, and keeps what is known of each value: its type, and for small tensors
// their constant value or their formulas of sizes. A node whose result is known is folded at once.
//
//   const ValueId rows = builder.emit("take", {table, ids}, {0});
//   const ValueId half = builder.emit("multiply", {rows, builder.scalar_like(rows, 0.5)});
#pragma once

#include <deque>
#include <map>

#include "graph/size_formula.hpp"

namespace stw::graph {

// An attribute, given by its position among the operator's parameters that are no tensors.
struct Argument {
  Argument(std::integral auto number) : value(static_cast<int64_t>(number)) {}
  template <class Enum>
  requires std::is_enum_v<Enum> Argument(Enum number) : value(static_cast<int64_t>(number)) {}
  Argument(double number) : value(number) {}
  Argument(const Shape& list) : value(std::span(list.begin(), list.end())) {}
  Argument(const std::vector<int64_t>& list) : value(std::span(list)) {}

  std::variant<int64_t, double, std::span<const int64_t>> value;
};

using Values = std::initializer_list<ValueId>;
using Arguments = std::initializer_list<Argument>;

class Builder {
 public:
  // New nodes get these.
  struct Label {
    std::string name;
    bool unrecorded = false;
    bool serves = false;
  };

  // The graph may have values, and no nodes yet. Its initializers count as variables at first.
  explicit Builder(Graph& graph);

  // The last thing to call.
  void move_nodes_into_graph();

  // What is known. Nothing is, of kAbsent.

  const Graph& graph() const { return graph_; }
  std::span<const Type> types() const { return types_; }
  Type type(ValueId value) const { return value == kAbsent ? Type() : types_[value]; }
  void set_type(ValueId value, Type type);
  // The initializer stays as it is for as long as the graph is used.
  void freeze(ValueId value) { facts_[value].frozen = true; }
  bool is_frozen(ValueId value) const { return value != kAbsent && facts_[value].frozen; }
  // Its value on the host, if it is frozen and small. Otherwise null.
  Tensor constant(ValueId value);
  // The elements of an integer constant. An absent value is an empty list.
  std::optional<std::vector<int64_t>> integers(ValueId value);
  // The element of a constant that has one.
  std::optional<double> number(ValueId value);
  // One for each element of a short i64 or bool tensor, if all are known.
  std::optional<std::vector<SizeFormula>> formulas(ValueId value);
  // The node that makes the value, if a new node could read that one's operands in its place.
  const Node* producer(ValueId value) const;

  // New values.

  ValueId add_value(Type type = {});
  void rename(ValueId value, const std::string& name) { graph_.values[value].name = name; }
  ValueId add_constant(const Tensor& tensor);
  ValueId integer(int64_t number);
  ValueId list(std::span<const int64_t> numbers);
  ValueId scalar_like(ValueId value, double number);
  // The same integers in host memory if that saves work, for an operator that reads them there.
  ValueId on_host(ValueId value);
  bool stays_on_host(ValueId value) const { return facts_[value].on_host; }

  // New nodes, of the table's operators or of the graph-only ones. These give the first output, and
  // any others are the values that follow it.

  ValueId emit(std::string_view op, std::span<const ValueId> inputs, Arguments arguments = {},
               size_t outputs = 1);
  ValueId emit(std::string_view op, Values inputs, Arguments arguments = {}, size_t outputs = 1) {
    return emit(op, std::span(inputs), arguments, outputs);
  }
  ValueId emit(Node node, size_t outputs = 1);
  // These give the value itself if it has the type.
  ValueId cast(ValueId value, stw_dtype dtype);
  ValueId cast_like(ValueId value, ValueId other);
  // A node that has its label and its outputs. It is never folded.
  void add(Node node);

  Label label;

 private:
  struct Facts {
    const Node* producer = nullptr;
    int64_t changes = 0;  // the nodes before its producer that change a tensor in place
    Tensor constant;
    std::optional<std::vector<SizeFormula>> formulas;
    bool frozen = false;
    bool on_host = false;
  };

  Type infer_output(const Node& node, size_t output);
  Tensor fold(const Node& node);
  // In formula_tracking.cpp.
  std::optional<std::vector<SizeFormula>> track_formulas(const Node& node, const Type& result);

  Graph& graph_;
  std::vector<Type> types_;
  std::deque<Facts> facts_;
  std::deque<Node> nodes_;
  int64_t changes_ = 0;
  std::map<ValueId, ValueId> host_copies_;
};

// Whether `names`, which has a space before and after each, holds the name of the node's operator.
inline bool is_among(const Node& node, std::string_view names) {
  return names.find(join({" ", node.op->name, " "})) != std::string_view::npos;
}

// Whether a value of this type can have formulas.
bool is_short_list(const Type& type);

}  // namespace stw::graph
