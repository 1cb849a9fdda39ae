#include "onnx/operators/definition.hpp"

#include <forward_list>

#include "onnx/message.hpp"
#include "onnx/schema.hpp"
#include "onnx/tensor_reader.hpp"

namespace stw::graph::onnx {
namespace {

// In the order of Attribute's alternatives.
constexpr char kTypeNames[][8] = {"int", "float", "string", "ints", "floats", "tensor", "graph"};

Runner bind_node(const Node& node, int64_t opset) {
  const OnnxOperator& op = operator_of(node);
  Bound bound{node.attributes, opset};
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const Attribute* given =
        op.inputs[i].setting ? node.attributes.find(op.inputs[i].name) : nullptr;
    if (given) bound.settings.at(i) = tensor_of(*given);
  }
  for (const auto& [name, attribute] : node.attributes.entries()) {
    if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&attribute)) {
      bound.bodies.push_back(bind_body(**body));
    }
  }
  bound.takes_tables = op.label == "Gather" || op.label == "Identity" || !bound.bodies.empty();
  return bind_call(std::move(bound), op.run);
}

Parameter parse_parameter(std::string_view word) {
  const bool setting = word.starts_with('#');
  const char mark = word.back();
  if (setting) word.remove_prefix(1);
  if (mark == '?' || mark == '*' || mark == '!') word.remove_suffix(1);
  const size_t colon = word.find(':');
  if (colon == std::string_view::npos) return {word, {}, mark != '?', setting, mark == '*'};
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
                       (input.setting && node.attributes.find(input.name));
    if (input.required && !given) refuse("it lacks the input ", input.name);
  }
}

void check_attribute(const OnnxOperator& op, std::string_view name, const Attribute& attribute) {
  const std::string_view type = kTypeNames[attribute.index()];
  for (const Parameter& input : op.inputs) {
    if (input.setting && input.name == name && type != "string" && type != "graph") return;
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

}  // namespace

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

OnnxOperator::OnnxOperator(const Definition& definition)
    : Operator{Domain::kOnnx, nullptr, bind_node}, Definition(definition) {
  std::string_view rest = signature;
  label = take_word(rest);
  name = label.c_str();
  while (!rest.empty()) {
    const Parameter parameter = parse_parameter(take_word(rest));
    (parameter.type.empty() ? inputs : attributes).push_back(parameter);
  }
  random = label == "Dropout";
}

const OnnxOperator* find_operator(std::string_view name) {
  // Never destroyed, since graphs may be released while the process ends.
  static const auto& operators = *[] {
    auto* all = new std::forward_list<OnnxOperator>;
    for (const auto family :
         {control_operators, creation_operators, network_operators, order_operators,
          reduction_operators, elementwise_operators, indexing_operators, layout_operators}) {
      for (const Definition& definition : family()) all->emplace_front(definition);
    }
    return all;
  }();
  const auto found = std::ranges::find(operators, name, &OnnxOperator::label);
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
  if (node.attributes.find(kCapturedAttribute)) check_bodies(node);
}

}  // namespace stw::graph::onnx
