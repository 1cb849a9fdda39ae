// The positions that `top_k` and `search` leave out, as a mask over a window of rows and positions.
#pragma once

#include "cuda/kernels/fill.hpp"
#include "cuda/kernels/indices.hpp"

namespace stw::cuda {

class Exclusions {
 public:
  Exclusions() = default;

  // Checks the lists: one for each row, or one for all. The window has `rows` by `length` places.
  Exclusions(Stream& stream, const stw_indices& excluded, const stw_segments& lists, int64_t rows,
             int64_t length)
      : excluded_(excluded), lists_(lists), rows_(is_shared() ? 1 : rows), length_(length) {
    if (!excluded.data) return;
    check_segments(stream, lists, excluded);
    marks_ = stream.scratch<uint8_t>(rows_ * length);
  }

  bool exist() const { return marks_ != nullptr; }

  // Fills in the window that starts at this row and position.
  void mark(Stream& stream, int64_t first_row = 0, int64_t first_position = 0) const {
    if (!exist()) return;
    set_bytes(stream, marks_, 0, rows_ * length_);
    const Bounds lists(lists_);
    for_each(stream, lists_.members, [=, *this] __device__(int64_t member) {
      const int64_t list = lists.segment_of(member);
      if (list == lists_.count) return;
      const int64_t row = is_shared() ? 0 : list - first_row;
      const int64_t place = row_of(excluded_, read_index(excluded_, member)) - first_position;
      if (row >= 0 && row < rows_ && place >= 0 && place < length_)
        marks_[row * length_ + place] = 1;
    });
  }

  // Counting from the window's start.
  __device__ bool hold(int64_t row, int64_t place) const {
    return marks_ && marks_[(is_shared() ? 0 : row * length_) + place] != 0;
  }

 private:
  STW_PORTABLE bool is_shared() const { return lists_.count <= 1; }

  stw_indices excluded_ = {};
  stw_segments lists_ = {};
  int64_t rows_ = 0, length_ = 0;
  uint8_t* marks_ = nullptr;
};

}  // namespace stw::cuda
