#include "core/shape.hpp"

#include "core/error.hpp"

namespace stw {

void Shape::fail_too_many_axes() {
  fail(STW_ERROR_SHAPE, "", "a tensor can have at most ", STW_MAX_NDIM, " axes");
}

int64_t checked_count(const Shape& shape) {
  constexpr int64_t kMaxElements = int64_t{1} << 56;
  int64_t product = 1;
  bool empty = false;
  for (const int64_t dim : shape) {
    if (dim < 0) fail(STW_ERROR_SHAPE, "shape", "shape ", shape, " has a negative extent");
    if (dim == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(product, dim, &product) || product > kMaxElements) {
      fail(STW_ERROR_SHAPE, "shape", "shape ", shape, " has more than 2^56 elements");
    }
  }
  return empty ? 0 : product;
}

Strides contiguous_strides(const Shape& shape) {
  Strides strides = shape;
  int64_t stride = 1;
  for (int64_t axis = shape.ndim() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

int64_t resolve_axis(int64_t axis, const Shape& shape, const char* argument) {
  const int64_t ndim = shape.ndim();
  if (axis < -ndim || axis >= ndim) {
    fail(STW_ERROR_SHAPE, argument, "axis ", axis, " is outside [", -ndim, ", ", ndim,
         ") for shape ", shape);
  }
  return axis < 0 ? axis + ndim : axis;
}

Shape broadcast(const Shape& a, const Shape& b) {
  const bool a_longer = a.ndim() >= b.ndim();
  Shape result = a_longer ? a : b;
  const Shape& shorter = a_longer ? b : a;
  for (int64_t axis = 0; axis < shorter.ndim(); ++axis) {
    int64_t& dim = result[axis + result.ndim() - shorter.ndim()];
    if (dim == 1) dim = shorter[axis];
    if (shorter[axis] != dim && shorter[axis] != 1) {
      fail(STW_ERROR_SHAPE, "", "shapes ", a, " and ", b, " do not broadcast");
    }
  }
  return result;
}

}  // namespace stw
