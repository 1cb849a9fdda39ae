// ONNX's operators: how each is declared, found by its name, and checked against a node.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx {

class NodeImport;

// A signature is the operator's name, its inputs, and its attributes as `name:type`:
//
//   "Split input #split? axis:int num_outputs:int"
//
// `?` marks an optional input, `*` one that stands for all the rest, and `!` a required attribute.
// `#` marks an input that older opsets give as an attribute of that name. An operator of another
// domain than ONNX's own has that before its name, as in "com.microsoft.Gelu x".
struct Definition {
  const char* signature;
  // Emits Strewn's nodes for one of the operator's, and gives its first output.
  ValueId (*rule)(NodeImport& node);
  const char* strewn = nullptr;  // the operator to emit, for a rule that serves several
  int8_t outputs = 1;            // at most; -1 for any number
  int8_t since = 1;              // the first opset in which it means what the rule emits
  // Refuses, as the model loads, what a signature cannot rule out. May be null.
  void (*check)(const Node& node) = nullptr;
};

std::span<const Definition> control_rules();
std::span<const Definition> creation_rules();
std::span<const Definition> elementwise_rules();
std::span<const Definition> fused_rules();
std::span<const Definition> indexing_rules();
std::span<const Definition> layout_rules();
std::span<const Definition> multi_head_rules();
std::span<const Definition> network_rules();
std::span<const Definition> order_rules();
std::span<const Definition> quantized_rules();
std::span<const Definition> recurrent_rules();
std::span<const Definition> reduction_rules();
std::span<const Definition> window_rules();

struct Parameter {
  std::string_view name;
  std::string_view type;  // empty for an input
  bool required, may_be_attribute, repeated;
};

struct OnnxOperator : FileOperator, Definition {
  explicit OnnxOperator(const Definition& definition);
  OnnxOperator(const OnnxOperator&) = delete;
  OnnxOperator& operator=(const OnnxOperator&) = delete;

  std::string label;                        // holds the name
  std::string_view file_domain, file_name;  // the name's two parts
  std::vector<Parameter> inputs, attributes;
};

// Null if Strewn lacks it.
const OnnxOperator* find_operator(std::string_view name, std::string_view domain = {});

// Of an ONNX node.
inline const OnnxOperator& operator_of(const Node& node) {
  return static_cast<const OnnxOperator&>(*node.op);
}

// Refuses an ONNX node whose inputs, outputs or attributes are not its operator's.
void check_node(const Node& node);

}  // namespace stw::onnx
