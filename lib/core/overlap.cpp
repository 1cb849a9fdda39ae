#include "core/overlap.hpp"

#include <cstdlib>

#include "core/error.hpp"

namespace stw {

// Elements are distinct if each axis steps past all that the axes with smaller strides can reach.
bool overlaps_itself(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    const int64_t stride = std::abs(tensor.strides()[axis]);
    int64_t reach = 0;
    for (int64_t other = 0; other < shape.ndim(); ++other) {
      const int64_t other_stride = std::abs(tensor.strides()[other]);
      if (other != axis && other_stride <= stride) reach += (shape[other] - 1) * other_stride;
    }
    if (shape[axis] > 1 && stride <= reach) return true;
  }
  return false;
}

Addresses addresses_of(const Tensor& given) {
  const Tensor& tensor = given.stored();
  if (tensor.size() == 0) return {};
  const int64_t element = size_of(tensor.dtype());
  const auto origin = reinterpret_cast<uintptr_t>(tensor.data());
  Addresses range{origin, origin + static_cast<uintptr_t>(element)};
  for (int64_t axis = 0; axis < tensor.ndim(); ++axis) {
    const int64_t reach = (tensor.shape()[axis] - 1) * tensor.strides()[axis] * element;
    (reach < 0 ? range.begin : range.end) += static_cast<uintptr_t>(reach);
  }
  return range;
}

bool overlaps(const Tensor& a, const Tensor& b) {
  if (!a || !b) return false;
  const Addresses first = addresses_of(a);
  const Addresses second = addresses_of(b);
  return first.begin < second.end && second.begin < first.end;
}

void require_writable(const Tensor& tensor, const char* argument) {
  if (tensor.storage().read_only()) fail(STW_ERROR_READ_ONLY, argument, argument, " is read-only");
  if (!tensor.is_contiguous() && overlaps_itself(tensor)) {
    fail(STW_ERROR_ARGUMENT, argument, argument, " overlaps itself, with shape ", tensor.shape(),
         " and strides ", tensor.strides());
  }
}

}  // namespace stw
