// Finds an element in several strided arrays of one shape.
#pragma once

#include <array>

#include "cuda/kernels/packs.hpp"

namespace stw::cuda {

template <int kArrays>
class Layout {
 public:
  // Merges axes that are contiguous with each other in every array. Null strides count as all 0.
  Layout(int64_t ndim, const int64_t* shape, const std::array<const int64_t*, kArrays>& strides) {
    for (int64_t axis = ndim - 1; axis >= 0; --axis) {
      size_ *= shape[axis];
      if (shape[axis] == 1) continue;
      const auto stride = [&](int array) { return strides[array] ? strides[array][axis] : 0; };
      bool merges = ndim_ > 0;
      for (int array = 0; merges && array < kArrays; ++array) {
        merges = stride(array) == strides_[ndim_ - 1][array] * dims_[ndim_ - 1].value();
      }
      if (merges) {
        dims_[ndim_ - 1] = Divisor(dims_[ndim_ - 1].value() * shape[axis]);
        continue;
      }
      for (int array = 0; array < kArrays; ++array) strides_[ndim_][array] = stride(array);
      dims_[ndim_++] = Divisor(shape[axis]);
    }
  }

  int64_t size() const { return size_; }

  bool is_contiguous() const {
    return ndim_ == 0 || (ndim_ == 1 && std::ranges::count(strides_[0], 1) == kArrays);
  }

  // Whether the array is broadcast along the innermost axis.
  STW_PORTABLE bool repeats(int array) const { return strides_[0][array] == 0; }

  // Whether the array can be accessed `count` elements at a time: they are adjacent and aligned, or
  // broadcast.
  bool allows(int64_t count, int array, const stw_view& view) const {
    if (dims_[0].value() % count != 0) return false;
    if (repeats(array)) return true;
    bool aligned =
        strides_[0][array] == 1 && address_of(view.data) % (count * size_of(view.dtype)) == 0;
    for (int64_t axis = 1; axis < ndim_; ++axis) aligned &= strides_[axis][array] % count == 0;
    return aligned;
  }

  // In elements.
  __device__ Pack<int64_t, kArrays> offsets(int64_t place) const {
    Pack<int64_t, kArrays> found = {};
    for (int64_t axis = 0; axis < ndim_; ++axis) {
      const auto [rest, coordinate] = dims_[axis].split(place);
      unrolled<kArrays>([&](int array) { found[array] += coordinate * strides_[axis][array]; });
      place = rest;
    }
    return found;
  }

 private:
  int64_t size_ = 1;
  int64_t ndim_ = 0;
  Divisor dims_[STW_MAX_NDIM];  // from the innermost
  int64_t strides_[STW_MAX_NDIM][kArrays] = {};
};

}  // namespace stw::cuda
