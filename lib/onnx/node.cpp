#include "onnx/node.hpp"

#include "onnx/schema.hpp"
#include "ops/operands.hpp"

namespace stw::onnx {

int64_t integer_of(const Attributes& attributes, std::string_view name, int64_t otherwise) {
  const auto* found = find_attribute<int64_t>(attributes, name);
  return found ? *found : otherwise;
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

bool appends_to_sequence(const Graph& body, size_t carried) {
  return std::ranges::any_of(body.nodes, [&](const Node& node) {
    return is(node, "SequenceInsert") && node.inputs[0] == body.inputs[kLoopHead + carried] &&
           node.outputs[0] == body.outputs[1 + carried];
  });
}

}  // namespace stw::onnx
