#include "onnx/operators/call.hpp"

namespace stw::graph::onnx {
namespace {

Tensor host_copy(stw_dtype dtype, const Shape& shape, const void* values) {
  Context host;
  return ops::upload(host, dtype, shape, values);
}

void require_one(const Tensor& tensor, const char* argument) {
  if (tensor.size() == 1) return;
  fail(STW_ERROR_SHAPE, argument, argument, " has shape ", tensor.shape(),
       ", and must have one element");
}

}  // namespace

int64_t integer_of(const Attributes& attributes, std::string_view name, int64_t otherwise) {
  const auto* found = find_attribute<int64_t>(attributes, name);
  return found ? *found : otherwise;
}

double real_of(const Attributes& attributes, std::string_view name, double otherwise) {
  const auto* found = find_attribute<double>(attributes, name);
  return found ? *found : otherwise;
}

Tensor tensor_of(const Attribute& attribute) {
  if (const auto* tensor = std::get_if<Tensor>(&attribute)) return *tensor;
  if (const auto* integer = std::get_if<int64_t>(&attribute))
    return host_copy(STW_I64, {}, integer);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&attribute)) {
    return host_copy(STW_I64, {std::ssize(*list)}, list->data());
  }
  if (const auto* real = std::get_if<double>(&attribute)) {
    return ops::contiguous_on_host(host_copy(STW_F64, {}, real), STW_F32);
  }
  if (const auto* list = std::get_if<std::vector<double>>(&attribute)) {
    return ops::contiguous_on_host(host_copy(STW_F64, {std::ssize(*list)}, list->data()), STW_F32);
  }
  return {};
}

Integers::Integers(const Tensor& tensor) {
  if (!tensor) return;
  ops::require_index_type(tensor.dtype(), "a list of extents or axes");
  values_ = ops::contiguous_on_host(tensor, STW_I64);
  static_cast<span&>(*this) = {values_.data<int64_t>(), static_cast<size_t>(values_.size())};
}

Shape Integers::shape() const {
  Shape shape;
  for (const int64_t value : *this) shape.push_back(value);
  return shape;
}

double number_in(const Tensor& tensor, const char* argument) {
  require_one(tensor, argument);
  return *ops::contiguous_on_host(tensor, STW_F64).data<double>();
}

const Tensor& Call::operator[](size_t input) const {
  static constinit const Tensor kNone;
  return input < inputs.size() ? inputs[input] : kNone;
}

const Tensor& Call::indices(size_t input) const {
  ops::require_index_type(inputs[input].dtype(), "indices");
  return inputs[input];
}

const Tensor& Call::setting(size_t input) const {
  return bound.settings[input] ? bound.settings[input] : (*this)[input];
}

int64_t Call::integer(size_t input, const char* argument) const {
  require_one(setting(input), argument);
  return ops::read_integer(setting(input));
}

int64_t Call::integer(const char* name, int64_t otherwise) const {
  return integer_of(bound.attributes, name, otherwise);
}

double Call::real(const char* name, double otherwise) const {
  return real_of(bound.attributes, name, otherwise);
}

int64_t Call::choice(const char* name, std::initializer_list<std::string_view> choices) const {
  const auto* text = find_attribute<std::string>(bound.attributes, name);
  if (!text) return 0;
  const auto* found = std::ranges::find(choices, *text);
  if (found == choices.end()) {
    fail(STW_ERROR_ARGUMENT, name, name, " is \"", *text, "\", which ONNX does not define");
  }
  return found - choices.begin();
}

int64_t Call::axis(const Tensor& data, int64_t otherwise) const {
  return resolve_axis(integer("axis", otherwise), data.shape());
}

void Call::give(size_t output, const Tensor& tensor) const {
  if (wants(output)) outputs[output] = tensor;
}

Tensor Call::like(const Tensor& tensor, double value) const {
  return ops::scalar(context, tensor.dtype(), value);
}

Tensor Call::placed(const Tensor& tensor) const {
  return context.take_up(tensor.stream()) ? tensor : ops::transfer(context, tensor);
}

Tensor Call::with_gradient_where(const Tensor& mask, const Tensor& data) const {
  return ops::choose(context, mask, data, data.detached());
}

Tensor Call::root(const Tensor& data) const {
  if (!ops::wants_gradient(context, data)) return ops::sqrt(context, data);
  return ops::sqrt(context, with_gradient_where(ops::differs(context, data, 0), data));
}

Tensor Call::positions_along(int64_t axis, int64_t ndim, int64_t count) const {
  return ops::reshape(context, ops::positions(context, count),
                      Shape::filled(ndim, 1).with(axis, count));
}

Runner bind_call(Bound bound, Tensor (*run)(const Call& call)) {
  return [run, bound = std::move(bound)](Context& context, std::span<const Tensor> inputs,
                                         std::span<Tensor> outputs) {
    Vector<Tensor> decoded;
    for (size_t i = 0; i < inputs.size() && !bound.takes_tables; ++i) {
      if (!inputs[i] || !inputs[i].is_encoded()) continue;
      if (decoded.empty()) decoded.assign(inputs.begin(), inputs.end());
      decoded[i] = ops::dequantize_rows(context, inputs[i]);
    }
    outputs[0] = run({context, decoded.empty() ? inputs : decoded, outputs, bound});
  };
}

Shape named_axes(std::span<const int64_t> axes, const Shape& shape) {
  Shape named = Shape::filled(shape.ndim(), 0);
  for (const int64_t axis : axes) {
    if (named[resolve_axis(axis, shape, "axes")]++ > 0) {
      fail(STW_ERROR_SHAPE, "axes", "axes names axis ", axis, " twice");
    }
  }
  return named;
}

}  // namespace stw::graph::onnx
