// A matrix where it lies in a fastText file: plain f32, or product-quantised. There a row is a byte
// for each group of columns, which names one of 256 centroids, and perhaps a byte for its norm.
#pragma once

#include <span>
#include <vector>

#include "models/fasttext/reader.hpp"

namespace stw::models::fasttext {

class Matrix {
 public:
  Matrix() = default;
  Matrix(Reader& reader, bool quantized, int64_t width);

  int64_t rows() const { return rows_; }

  // Each vector has the matrix's width.
  void sum_rows(std::span<const int32_t> rows, float* sum) const;
  // `scratch` is for a row.
  float dot(int32_t row, const float* vector, float* scratch) const;

 private:
  struct Codebook {
    size_t groups = 0, group_width = 0, last_width = 0;
    const char* centroids = nullptr;
  };

  static Codebook read_codebook(Reader& reader, int64_t width);
  const char* plain_row(int32_t row) const;
  float norm(int32_t row) const;
  void sum_quantized(std::span<const int32_t> rows, float* sum) const;

  int64_t rows_ = 0;
  size_t width_ = 0;
  const char* values_ = nullptr;  // or the codes
  const char* norm_codes_ = nullptr;
  Codebook codebook_, norms_;
};

}  // namespace stw::models::fasttext
