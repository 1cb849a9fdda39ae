#include "cpu/strided.hpp"

#include <algorithm>

namespace stw::cpu {

// From this length on, a call to the C library's copy beats a loop.
constexpr int64_t kLongRun = 8;

Layout::Layout(int64_t ndim, const int64_t* shape, const int64_t* strides) {
  for (int64_t axis = ndim - 1; axis >= 0; --axis) {
    size_ *= shape[axis];
    if (shape[axis] == 1) continue;
    if (ndim_ > 0 && strides[axis] == strides_[ndim_ - 1] * shape_[ndim_ - 1]) {
      shape_[ndim_ - 1] *= shape[axis];
    } else {
      shape_[ndim_] = shape[axis];
      strides_[ndim_++] = strides[axis];
    }
  }
  ndim_ = std::max<int64_t>(ndim_, 1);
}

const void* Strided::read(int64_t first, int64_t count, stw_dtype dtype, void* buffer) const {
  if (is_contiguous()) {
    if (dtype == dtype_) return advance(data_, dtype_, first);
    convert(advance(data_, dtype_, first), dtype_, buffer, dtype, count);
    return buffer;
  }
  Piece unconverted;
  void* to = dtype == dtype_ ? buffer : unconverted.bytes;
  with_size(size_of(dtype_), [&]<class T>(T) {
    for_each_run(first, count, [&](int64_t done, int64_t offset, int64_t stride, int64_t length) {
      const T* __restrict from = static_cast<const T*>(data_) + offset;
      T* __restrict out = static_cast<T*>(to) + done;
      if (stride == 0) {
        std::fill_n(out, length, *from);
      } else if (stride == 1 && length >= kLongRun) {
        std::copy_n(from, length, out);
      } else {
        for (int64_t i = 0; i < length; ++i) out[i] = from[i * stride];
      }
    });
  });
  if (dtype != dtype_) convert(to, dtype_, buffer, dtype, count);
  return buffer;
}

void Strided::write(int64_t first, int64_t count, const void* values) const {
  with_size(size_of(dtype_), [&]<class T>(T) {
    for_each_run(first, count, [&](int64_t done, int64_t offset, int64_t stride, int64_t length) {
      const T* __restrict from = static_cast<const T*>(values) + done;
      T* __restrict out = static_cast<T*>(data_) + offset;
      if (stride == 1 && length >= kLongRun) {
        std::copy_n(from, length, out);
      } else {
        for (int64_t i = 0; i < length; ++i) out[i * stride] = from[i];
      }
    });
  });
}

}  // namespace stw::cpu
