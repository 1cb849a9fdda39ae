#include "ops/internal.hpp"

namespace stw::ops {
namespace {

Tensor compare(Context& context, stw_map_function function, const Tensor& left,
               const Tensor& right) {
  return map(context, function, left.dtype(), {left, right}, STW_BOOL);
}

const Tensor& with_type_of(const Tensor& a, const Tensor& b) {
  require_type(b, a.dtype(), "b");
  return b;
}

// Computes in f32: any type holds 0 and 1 exactly, and f32 has the widest vectors.
Tensor logic(Context& context, stw_map_function function, const Tensor& a, const Tensor& b) {
  require_type(a, STW_BOOL, "a");
  return map(context, function, STW_F32, {a, with_type_of(a, b)}, STW_BOOL);
}

}  // namespace

Tensor equal(Context& context, const Tensor& a, const Tensor& b) {
  return compare(context, STW_MAP_EQUAL, a, with_type_of(a, b));
}

Tensor not_equal(Context& context, const Tensor& a, const Tensor& b) {
  return compare(context, STW_MAP_NOT_EQUAL, a, with_type_of(a, b));
}

Tensor less(Context& context, const Tensor& a, const Tensor& b) {
  return compare(context, STW_MAP_LESS, a, with_type_of(a, b));
}

Tensor less_equal(Context& context, const Tensor& a, const Tensor& b) {
  return compare(context, STW_MAP_LESS_EQUAL, a, with_type_of(a, b));
}

Tensor greater(Context& context, const Tensor& a, const Tensor& b) {
  return compare(context, STW_MAP_LESS, with_type_of(a, b), a);
}

Tensor greater_equal(Context& context, const Tensor& a, const Tensor& b) {
  return compare(context, STW_MAP_LESS_EQUAL, with_type_of(a, b), a);
}

Tensor is_nan(Context& context, const Tensor& data) { return not_equal(context, data, data); }

Tensor logical_and(Context& context, const Tensor& a, const Tensor& b) {
  return logic(context, STW_MAP_MULTIPLY, a, b);
}

Tensor logical_or(Context& context, const Tensor& a, const Tensor& b) {
  return logic(context, STW_MAP_ADD, a, b);
}

Tensor logical_not(Context& context, const Tensor& data) {
  require_type(data, STW_BOOL, "data");
  return map(context, {STW_MAP_AFFINE, -1, 1}, STW_F32, {data}, STW_BOOL);
}

Tensor where(Context& context, const Tensor& condition, const Tensor& a, const Tensor& b) {
  require_type(condition, STW_BOOL, "condition");
  return choose(context, condition, a, with_type_of(a, b));
}

}  // namespace stw::ops
