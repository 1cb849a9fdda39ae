#include "onnx/definition.hpp"

#include <forward_list>

#include "onnx/import/importer.hpp"
#include "onnx/message.hpp"
#include "onnx/read/tensor_reader.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

// In the order of Attribute's alternatives.
constexpr char kTypeNames[][8] = {"int",    "float",  "string", "ints",
                                  "floats", "tensor", "graph",  "strings"};

// Removes it, and the space after it.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

Parameter parse_parameter(std::string_view word) {
  const bool may_be_attribute = word.starts_with('#');
  const char mark = word.back();
  if (may_be_attribute) word.remove_prefix(1);
  if (mark == '?' || mark == '*' || mark == '!') word.remove_suffix(1);
  const size_t colon = word.find(':');
  if (colon == std::string_view::npos)
    return {word, {}, mark != '?', may_be_attribute, mark == '*'};
  return {word.substr(0, colon), word.substr(colon + 1), mark == '!'};
}

void check_inputs(const Node& node, const OnnxOperator& op) {
  const size_t count = node.inputs.size() - integer_of(node.attributes, kCapturedAttribute, 0);
  const bool repeats = !op.inputs.empty() && op.inputs.back().repeated;
  if (count > op.inputs.size() && !repeats) {
    refuse("it has ", count, " inputs, and takes at most ", op.inputs.size());
  }
  // A Loop's list may be empty.
  const size_t declared = op.inputs.size() - (repeats && op.inputs.size() > 1 ? 1 : 0);
  for (size_t i = 0; i < std::max(count, declared); ++i) {
    const Parameter& input = op.inputs[std::min(i, op.inputs.size() - 1)];
    const bool given = (i < count && node.inputs[i] != kAbsent) ||
                       (input.may_be_attribute && node.attributes.find(input.name));
    if (input.required && !given) refuse("it lacks the input ", input.name);
  }
}

void check_attribute(const OnnxOperator& op, std::string_view name, const Attribute& attribute) {
  const std::string_view type = kTypeNames[attribute.index()];
  for (const Parameter& input : op.inputs) {
    if (input.may_be_attribute && input.name == name && !type.starts_with("string") &&
        type != "graph")
      return;
  }
  for (const Parameter& expected : op.attributes) {
    if (expected.name != name) continue;
    if (expected.type == "type" && type == "int") {
      supported_dtype(std::get<int64_t>(attribute));
    } else if (expected.type != type) {
      refuse("attribute ", name, " is of type ", type, ", and must be ", expected.type);
    }
    return;
  }
  refuse("it has the attribute ", name, ", which Strewn does not know for it");
}

void require_fit(const Graph& body, size_t inputs, size_t min_outputs, size_t max_outputs) {
  if (body.inputs.size() != inputs) refuse("its subgraph takes another number of inputs");
  if (body.outputs.size() < min_outputs || body.outputs.size() > max_outputs)
    refuse("its subgraph gives another number of outputs");
  for (const Node& node : body.nodes) {
    if (node.op->mutated_input >= 0) refuse("its subgraph changes a tensor in place");
  }
}

void check_subgraphs(const Node& node) {
  const size_t captured = integer_of(node.attributes, kCapturedAttribute, 0);
  const size_t outputs = node.outputs.size();
  const size_t own = node.inputs.size() - captured;
  const size_t least = is(node, "If") ? 1 : kLoopHead;
  if (own < least) refuse("it has ", own, " inputs, and takes at least ", least);
  if (is(node, "If")) {
    for (const char* name : {"else_branch", "then_branch"})
      require_fit(subgraph_of(node, name), captured, outputs, outputs);
  } else {
    require_fit(subgraph_of(node, "body"), node.inputs.size(),
                1 + std::max(outputs, own - kLoopHead), SIZE_MAX);
  }
}

}  // namespace

OnnxOperator::OnnxOperator(const Definition& definition)
    : FileOperator{{Domain::kOnnx}, import_graph}, Definition(definition) {
  std::string_view rest = signature;
  label = take_word(rest);
  name = label.c_str();
  const size_t dot = label.rfind('.');
  file_name = std::string_view(label).substr(dot + 1);
  if (dot != label.npos) file_domain = std::string_view(label).substr(0, dot);
  while (!rest.empty()) {
    const Parameter parameter = parse_parameter(take_word(rest));
    (parameter.type.empty() ? inputs : attributes).push_back(parameter);
  }
  random = label == "Dropout";
}

const OnnxOperator* find_operator(std::string_view name, std::string_view domain) {
  // Never destroyed, since graphs may be released while the process ends.
  static const auto& operators = *[] {
    auto* all = new std::forward_list<OnnxOperator>;
    for (const auto family :
         {control_rules, creation_rules, fused_rules, multi_head_rules, network_rules, order_rules,
          quantized_rules, recurrent_rules, reduction_rules, window_rules, elementwise_rules,
          indexing_rules, layout_rules}) {
      for (const Definition& definition : family()) all->emplace_front(definition);
    }
    return all;
  }();
  const auto found = std::ranges::find_if(operators, [&](const OnnxOperator& op) {
    return op.file_name == name && op.file_domain == domain;
  });
  return found == operators.end() ? nullptr : &*found;
}

void check_node(const Node& node) {
  const OnnxOperator& op = operator_of(node);
  for (const auto& [name, attribute] : node.attributes.entries()) {
    if (name != kCapturedAttribute) check_attribute(op, name, attribute);
  }
  for (const Parameter& attribute : op.attributes) {
    if (attribute.required && !node.attributes.find(attribute.name)) {
      refuse("it lacks the attribute ", attribute.name);
    }
  }
  check_inputs(node, op);
  if (node.outputs.empty()) refuse("it has no output");
  if (op.outputs > 0 && std::ssize(node.outputs) > op.outputs) {
    refuse("it has ", node.outputs.size(), " outputs, and Strewn gives ", op.outputs);
  }
  if (op.label == "Constant" && node.attributes.entries().size() != 1)
    refuse("it must have one value");
  if (node.attributes.find(kCapturedAttribute)) check_subgraphs(node);
  if (op.check) op.check(node);
}

}  // namespace stw::onnx
