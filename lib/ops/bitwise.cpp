// Operators on the bits of integers.

#include "ops/internal.hpp"

namespace stw::ops {
namespace {

void require_not_floating(const Tensor& tensor, const char* name) {
  if (!is_floating(tensor.dtype())) return;
  fail(STW_ERROR_DTYPE, name, name, " is ", name_of(tensor.dtype()),
       ", and must be an integer type");
}

Tensor bitwise(Context& context, stw_map_function function, const Tensor& a, const Tensor& b) {
  require_not_floating(a, "a");
  require_type(b, a.dtype(), "b");
  return map(context, function, a.dtype(), {a, b}, a.dtype());
}

Tensor bit_shift(Context& context, stw_map_function function, const Tensor& a, const Tensor& b) {
  require_numeric(a.dtype(), "a");
  return bitwise(context, function, a, b);
}

}  // namespace

Tensor bitwise_and(Context& context, const Tensor& a, const Tensor& b) {
  return bitwise(context, STW_MAP_BITWISE_AND, a, b);
}

Tensor bitwise_or(Context& context, const Tensor& a, const Tensor& b) {
  return bitwise(context, STW_MAP_BITWISE_OR, a, b);
}

Tensor bitwise_xor(Context& context, const Tensor& a, const Tensor& b) {
  return bitwise(context, STW_MAP_BITWISE_XOR, a, b);
}

Tensor bitwise_not(Context& context, const Tensor& data) {
  if (data.dtype() == STW_BOOL) return logical_not(context, data);
  require_not_floating(data, "data");
  return map(context, STW_MAP_BITWISE_NOT, data.dtype(), {data}, data.dtype());
}

Tensor shift_left(Context& context, const Tensor& a, const Tensor& b) {
  return bit_shift(context, STW_MAP_SHIFT_LEFT, a, b);
}

Tensor shift_right(Context& context, const Tensor& a, const Tensor& b) {
  return bit_shift(context, STW_MAP_SHIFT_RIGHT, a, b);
}

}  // namespace stw::ops
