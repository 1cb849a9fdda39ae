// ONNX's operators: how each is declared, found by its name, and checked against a node.
#pragma once

#include "onnx/operators/call.hpp"

namespace stw::graph::onnx {

// What the type and shape of the first output follow from.
enum class Kind : uint8_t {
  kOther,
  kLikeFirst,    // both are the first input's
  kElementwise,  // the first input's type, and the shape that all broadcast to
  kPredicate,    // bool, in that shape
  kReduction,    // the first input, less the axes in the second
  kMovement,     // it only picks and arranges the elements of its first input
};

// A signature is the operator's name, its inputs, and its attributes as `name:type`:
//
//   "Split input #split? axis:int num_outputs:int"
//
// `?` marks an optional input, `*` one that stands for all the rest, and `!` a required attribute.
// `#` marks a *setting*, an input that is read on the host. An attribute of its name may stand in
// for it, which is how older opsets give it, and how lowering gives a constant one.
struct Definition {
  const char* signature;
  Tensor (*run)(const Call& call);
  Kind kind = Kind::kOther;
  int8_t outputs = 1;  // at most; -1 for any number
  int8_t since = 1;    // the first opset in which it means what `run` does
};

std::span<const Definition> control_operators();
std::span<const Definition> creation_operators();
std::span<const Definition> elementwise_operators();
std::span<const Definition> indexing_operators();
std::span<const Definition> layout_operators();
std::span<const Definition> network_operators();
std::span<const Definition> order_operators();
std::span<const Definition> reduction_operators();

// Removes it, and the space after it.
std::string_view take_word(std::string_view& text);

struct Parameter {
  std::string_view name;
  std::string_view type;  // empty for an input
  bool required, setting, repeated;
};

struct OnnxOperator : Operator, Definition {
  explicit OnnxOperator(const Definition& definition);
  OnnxOperator(const OnnxOperator&) = delete;
  OnnxOperator& operator=(const OnnxOperator&) = delete;

  std::string label;  // holds the name
  std::vector<Parameter> inputs, attributes;
};

// Null if Strewn lacks it.
const OnnxOperator* find_operator(std::string_view name);

// Of an ONNX node.
inline const OnnxOperator& operator_of(const Node& node) {
  return static_cast<const OnnxOperator&>(*node.op);
}

// Refuses an ONNX node whose inputs, outputs or attributes are not its operator's.
void check_node(const Node& node);

// Runs a subgraph on its own inputs, followed by those that it captures.
Runner bind_body(const Graph& body);

// Refuses a Loop or an If whose subgraphs do not fit it.
void check_bodies(const Node& node);

Tensor einsum(const Call& call);

// The value of a Constant node.
Tensor constant_of(const Attributes& attributes);

}  // namespace stw::graph::onnx
