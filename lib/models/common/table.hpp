// A model's rows of numbers, in f32 or quantised. Like an Array, it is copied on write.
#pragma once

#include "models/common/array.hpp"

namespace stw::models {

class Table {
 public:
  Table() = default;
  // f32 zeros, ready to be written.
  Table(int64_t rows, int64_t width);
  // From f32 [rows, width], which may be quantised.
  explicit Table(const Tensor& tensor);

  int64_t rows() const { return bytes_.size() / row_bytes_; }
  int64_t width() const { return width_; }
  int64_t bits() const { return bits_; }  // 0 for f32

  // These two are for f32 alone.
  const float* row(int64_t row) const { return reinterpret_cast<const float*>(start_of(row)); }
  float* writable_row(int64_t row) { return reinterpret_cast<float*>(start_of(row)); }
  // In the form that it stores.
  const char* stored_row(int64_t row) const { return start_of(row); }
  int64_t row_bytes() const { return row_bytes_; }

  // f32 [rows, width], for a vector of row numbers.
  Tensor gather(const Tensor& rows) const;
  // f32 [count, width] in the form that the table stores, for `write`.
  Tensor encode(const Tensor& values) const;
  Table quantized(int64_t bits) const;

  // As an Array's. New rows are zeros.
  bool has_room(int64_t more_rows) const {
    return bytes_.has_room(bytes_.size() + more_rows * row_bytes_);
  }
  void reserve(int64_t more_rows = 0) { bytes_.reserve(bytes_.size() + more_rows * row_bytes_); }
  void resize(int64_t rows) noexcept { bytes_.resize(rows * row_bytes_); }
  // Sets a row to the one at `place` of what `encode` gave.
  void write(int64_t row, const Tensor& encoded, int64_t place) noexcept;

  Tensor view() const;
  Tensor snapshot() const;

 private:
  char* start_of(int64_t row) const { return bytes_.data() + row * row_bytes_; }
  stw_dtype stored_dtype() const { return bits_ == 0 ? STW_F32 : STW_U8; }
  Shape stored_shape() const { return {rows(), bits_ == 0 ? width_ : row_bytes_}; }

  int64_t width_ = 1, bits_ = 0, row_bytes_ = sizeof(float);
  Bytes bytes_;
};

}  // namespace stw::models
