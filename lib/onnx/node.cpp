#include "onnx/node.hpp"

#include "core/error.hpp"
#include "onnx/schema.hpp"
#include "ops/operands.hpp"

namespace stw::onnx {

int64_t integer_of(const Attributes& attributes, std::string_view name, int64_t otherwise) {
  const auto* found = find_attribute<int64_t>(attributes, name);
  return found ? *found : otherwise;
}

int64_t choice_of(const Attributes& attributes, const char* name,
                  std::initializer_list<std::string_view> choices) {
  const auto* text = find_attribute<std::string>(attributes, name);
  if (!text) return 0;
  const auto* found = std::ranges::find(choices, *text);
  if (found == choices.end()) {
    fail(STW_ERROR_ARGUMENT, name, name, " is \"", *text, "\", which ONNX does not define");
  }
  return found - choices.begin();
}

Tensor tensor_of(const Attribute& attribute) {
  Context host;
  const auto as_floats = [&](const Shape& shape, const double* values) {
    return ops::converted_copy(host, ops::upload(host, STW_F64, shape, values), STW_F32);
  };
  if (const auto* tensor = std::get_if<Tensor>(&attribute)) return *tensor;
  if (const auto* integer = std::get_if<int64_t>(&attribute))
    return ops::upload(host, STW_I64, {}, integer);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&attribute))
    return ops::upload(host, STW_I64, {std::ssize(*list)}, list->data());
  if (const auto* real = std::get_if<double>(&attribute)) return as_floats({}, real);
  if (const auto* list = std::get_if<std::vector<double>>(&attribute))
    return as_floats({std::ssize(*list)}, list->data());
  return {};
}

std::vector<int64_t> grown_sequences(const Node& loop) {
  const Graph& body = subgraph_of(loop, "body");
  std::vector<ValueId> grown_from(body.values.size(), kAbsent);
  for (const Node& node : body.nodes) {
    if (is(node, "SequenceInsert") && node.outputs[0] != kAbsent)
      grown_from[node.outputs[0]] = node.inputs[0];
  }
  std::vector<int64_t> sequences;
  for (size_t i = 0; i < carried_count(loop); ++i) {
    if (grown_from[body.outputs[1 + i]] == body.inputs[kLoopHead + i])
      sequences.push_back(static_cast<int64_t>(i));
  }
  return sequences;
}

size_t carried_count(const Node& loop) {
  return loop.inputs.size() - kLoopHead - integer_of(loop.attributes, kCapturedAttribute, 0);
}

}  // namespace stw::onnx
