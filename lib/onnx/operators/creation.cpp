// Tensors that are made from numbers, or from the shape of another.

#include "onnx/operators/definition.hpp"
#include "onnx/operators/shapes.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

Tensor constant(const Call& call) { return call.placed(constant_of(call.bound.attributes)); }

Tensor constant_of_shape(const Call& call) {
  const Shape shape = call.integers(0).shape();
  const auto* value = find_attribute<Tensor>(call.bound.attributes, "value");
  if (!value) return ops::full(call.context, STW_F32, shape, 0);
  const Tensor element = ops::reshape(call.context, call.placed(*value), {});
  return ops::copy(call.context, ops::expand(call.context, element, shape));
}

Tensor range(const Call& call) {
  Context& context = call.context;
  const stw_dtype dtype = call.setting(0).dtype();
  if (dtype != STW_I64) {
    return ops::range(context, dtype, number_in(call.setting(0), "start"),
                      number_in(call.setting(1), "limit"), number_in(call.setting(2), "delta"));
  }
  // From 0, since a double cannot hold every start.
  const int64_t start = call.integer(0, "start");
  int64_t length = 0;
  if (__builtin_sub_overflow(call.integer(1, "limit"), start, &length)) {
    fail(STW_ERROR_ARGUMENT, "limit", "limit is further from start than i64 can hold");
  }
  const Tensor steps = ops::range(context, dtype, 0, static_cast<double>(length),
                                  number_in(call.setting(2), "delta"));
  return ops::add_integer(context, steps, start);
}

Tensor shape(const Call& call) {
  const auto [first, last] = listed_axes(call.bound.attributes, call[0].ndim());
  return ops::upload(call.context, STW_I64, {last - first}, call[0].shape().data() + first);
}

Tensor size(const Call& call) {
  const int64_t size = call[0].size();
  return ops::upload(call.context, STW_I64, {}, &size);
}

// For each place in the last two axes, by how much its column is past diagonal `k`.
Tensor past_diagonal(const Call& call, int64_t k) {
  const Shape& shape = call[0].shape();
  const int64_t rows = shape[resolve_axis(-2, shape)];
  const Tensor diagonal = ops::add_integer(call.context, call.positions_along(0, 2, rows),
                                           std::clamp(k, -rows, shape.back()));
  return ops::subtract(call.context, call.positions_along(1, 2, shape.back()), diagonal);
}

Tensor eye_like(const Call& call) {
  ops::require_ndim(call[0], 2, "input");
  const Tensor past = past_diagonal(call, call.integer("k"));
  return ops::as_type(call.context, ops::equal(call.context, past, call.like(past, 0)),
                      dtype_of(call.integer("dtype", element_type_of(call[0].dtype()))));
}

Tensor triangle(const Call& call) {
  const Tensor past = past_diagonal(call, call.setting(1) ? call.integer(1, "k") : 0);
  const auto within = call.integer("upper", 1) ? ops::greater_equal : ops::less_equal;
  return ops::choose(call.context, within(call.context, past, call.like(past, 0)), call[0], 0);
}

constexpr Definition kCreationOperators[] = {
    {"Constant value:tensor value_int:int value_ints:ints value_float:float value_floats:floats",
     constant},
    {"ConstantOfShape #shape value:tensor", constant_of_shape},
    {"EyeLike input dtype:type k:int", eye_like},
    {"Range #start #limit #delta", range},
    {"Shape data start:int end:int", shape},
    {"Size data", size},
    {"Trilu input #k? upper:int", triangle, Kind::kLikeFirst},
};

}  // namespace

Tensor constant_of(const Attributes& attributes) {
  return tensor_of(attributes.entries()[0].second);
}

std::span<const Definition> creation_operators() { return kCreationOperators; }

}  // namespace stw::graph::onnx
