// Reads and writes any part of a strided array as if it were contiguous.
#pragma once

#include <algorithm>
#include <utility>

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
  Layout(int64_t ndim, const int64_t* shape, const int64_t* strides) {
    shape_[0] = strides_[0] = 1;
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

  int64_t size() const { return size_; }
  bool is_contiguous() const { return ndim_ == 1 && strides_[0] == 1; }
  bool is_one_element() const { return ndim_ == 1 && strides_[0] == 0; }
  // If it is a contiguous column that is broadcast along rows, their width; otherwise 0.
  int64_t column_repeats() const {
    return ndim_ == 2 && strides_[0] == 0 && strides_[1] == 1 ? shape_[0] : 0;
  }
  // Whether places this far apart hold one element, as in a scalar or a row that is broadcast.
  bool repeats_every(int64_t distance) const {
    if (strides_[ndim_ - 1] != 0) return false;
    return ndim_ == 1 || (ndim_ == 2 && distance % shape_[0] == 0);
  }

  // Some places as a stack of matrices. `done` counts those before it, and the strides are in the
  // array.
  struct Block {
    int64_t done, offset;
    int64_t rows, columns;
    int64_t row_stride, column_stride;
    int64_t planes = 1, plane_stride = 0;
  };

  // Calls `visit(block)` on the blocks that make up `count` places from `first`.
  template <class Visit>
  void for_each_block(int64_t first, int64_t count, const Visit& visit) const {
    int64_t place[STW_MAX_NDIM] = {};
    int64_t offset = 0;
    for (int64_t axis = 0; axis < ndim_ && first > 0; ++axis) {
      place[axis] = first % shape_[axis];
      first /= shape_[axis];
      offset += place[axis] * strides_[axis];
    }
    for (int64_t done = 0; done < count;) {
      Block block = {done, offset, 1, std::min(count - done, shape_[0] - place[0]), 0, strides_[0]};
      if (ndim_ > 1 && block.columns == shape_[0]) {
        block.rows = std::min((count - done) / shape_[0], shape_[1] - place[1]);
        block.row_stride = strides_[1];
      }
      const bool is_stack = ndim_ > 2 && block.rows == shape_[1] && block.columns == shape_[0];
      if (is_stack) {
        block.planes = std::min((count - done) / (shape_[0] * shape_[1]), shape_[2] - place[2]);
        block.plane_stride = strides_[2];
      }
      visit(block);
      done += block.planes * block.rows * block.columns;
      offset -= std::exchange(place[0], 0) * strides_[0];
      int64_t step = is_stack ? block.planes : block.rows;
      for (int64_t axis = is_stack ? 2 : 1; axis < ndim_; ++axis, step = 1) {
        offset += step * strides_[axis];
        place[axis] += step;
        if (place[axis] < shape_[axis]) break;
        offset -= shape_[axis] * strides_[axis];
        place[axis] = 0;
      }
    }
  }

  // Likewise `visit(done, offset, stride, length)` on each row of those.
  template <class Visit>
  void for_each_run(int64_t first, int64_t count, const Visit& visit) const {
    for_each_block(first, count, [&](const Block& block) {
      for (int64_t plane = 0, done = block.done; plane < block.planes; ++plane) {
        const int64_t offset = block.offset + plane * block.plane_stride;
        for (int64_t row = 0; row < block.rows; ++row, done += block.columns)
          visit(done, offset + row * block.row_stride, block.column_stride, block.columns);
      }
    });
  }

 private:
  int64_t ndim_ = 0;
  int64_t size_ = 1;
  int64_t shape_[STW_MAX_NDIM];  // the last axis first
  int64_t strides_[STW_MAX_NDIM];
};

class Strided : public Layout {
 public:
  Strided(int64_t ndim, const int64_t* shape, const stw_view& view)
      : Layout(ndim, shape, view.strides), data_(view.data), dtype_(view.dtype) {}

  // Elements as `dtype`: in place if they already are so, and otherwise in `buffer`. Of another
  // type, at most kPiece.
  const void* read(int64_t first, int64_t count, stw_dtype dtype, void* buffer) const;
  void write(int64_t first, int64_t count, const void* values) const;

 private:
  void* data_;
  stw_dtype dtype_;
};

}  // namespace stw::cpu
