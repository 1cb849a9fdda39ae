// Reads and writes any part of a strided array as if it were contiguous.
#pragma once

#include <algorithm>

#include "contract/operands.h"
#include "cpu/numbers.hpp"

namespace stw::cpu {

// Elements that kernels stage at a time: a few such buffers fit in the first-level cache.
constexpr int64_t kPiece = 1024;

struct Piece {
  alignas(64) char bytes[kPiece * 8];
};

// Up to kPiece elements of a contiguous array: in place if their type is a compute type.
inline const void* as_compute_type(const void* data, stw_dtype dtype, int64_t first, int64_t count,
                                   Piece& buffer) {
  if (dtype == compute_type(dtype)) return advance(data, dtype, first);
  convert(advance(data, dtype, first), dtype, buffer.bytes, compute_type(dtype), count);
  return buffer.bytes;
}

// A shape with strides, where axes that step as one are merged.
class Layout {
 public:
  Layout(int64_t ndim, const int64_t* shape, const int64_t* strides);

  int64_t size() const { return size_; }
  bool is_contiguous() const { return ndim_ == 1 && strides_[0] == 1; }
  // Whether places this far apart hold one element, as in a scalar or a row that is broadcast.
  bool repeats_every(int64_t distance) const {
    if (strides_[ndim_ - 1] != 0) return false;
    return ndim_ == 1 || (ndim_ == 2 && distance % shape_[0] == 0);
  }

  // Calls `visit(done, offset, stride, length)` on the evenly spaced runs that make up `count`
  // places from `first`, where `done` counts the places before the run.
  template <class Visit>
  void for_each_run(int64_t first, int64_t count, const Visit& visit) const {
    int64_t place[STW_MAX_NDIM];
    int64_t offset = 0;
    for (int64_t axis = 0; axis < ndim_; ++axis) {
      place[axis] = first % shape_[axis];
      first /= shape_[axis];
      offset += place[axis] * strides_[axis];
    }
    for (int64_t done = 0; done < count;) {
      const int64_t length = std::min(count - done, shape_[0] - place[0]);
      visit(done, offset, strides_[0], length);
      done += length;
      offset -= place[0] * strides_[0];
      place[0] = 0;
      for (int64_t axis = 1; axis < ndim_; ++axis) {
        offset += strides_[axis];
        if (++place[axis] < shape_[axis]) break;
        offset -= shape_[axis] * strides_[axis];
        place[axis] = 0;
      }
    }
  }

 private:
  int64_t ndim_ = 0;
  int64_t size_ = 1;
  int64_t shape_[STW_MAX_NDIM] = {1};  // the last axis first
  int64_t strides_[STW_MAX_NDIM] = {1};
};

class Strided : public Layout {
 public:
  Strided(int64_t ndim, const int64_t* shape, const stw_view& view)
      : Layout(ndim, shape, view.strides), data_(view.data), dtype_(view.dtype) {}

  // Up to kPiece elements as `dtype`: in place if they already are so, and otherwise in `buffer`.
  const void* read(int64_t first, int64_t count, stw_dtype dtype, void* buffer) const;
  void write(int64_t first, int64_t count, const void* values) const;

 private:
  void* data_;
  stw_dtype dtype_;
};

}  // namespace stw::cpu
