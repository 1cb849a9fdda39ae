// The file aligns nothing, so the library's bags, which take aligned tensors, could only read a
// copy. These loops read the mapping itself.

#include "models/fasttext/matrix.hpp"

#include <algorithm>

namespace stw::models::fasttext {
namespace {

constexpr size_t kCentroids = 256;

using Four = float __attribute__((vector_size(4 * sizeof(float))));
using Two = float __attribute__((vector_size(2 * sizeof(float))));

// Sums `kCount` vectors of each row, from `column` on, in registers. Gives the next column.
template <class Vector, size_t kCount, class RowAt>
size_t sum_columns(std::span<const int32_t> rows, size_t column, size_t width, float* sum,
                   const RowAt& row_at) {
  constexpr size_t kColumns = kCount * sizeof(Vector) / sizeof(float);
  for (; column + kColumns <= width; column += kColumns) {
    Vector totals[kCount] = {};
    for (const int32_t row : rows) {
      const auto vector_at = row_at(row);
#pragma GCC unroll 8
      for (size_t i = 0; i < kCount; ++i)
        totals[i] += vector_at(column + i * (kColumns / kCount), Vector{});
    }
    std::memcpy(sum + column, totals, sizeof totals);
  }
  return column;
}

float dot_product(const char* row, const float* vector, size_t width) {
  Four totals[2] = {};
  size_t column = 0;
  const auto four = [&](const void* start, size_t i) {
    return load_unaligned<Four>(static_cast<const char*>(start) + (column + 4 * i) * sizeof(float));
  };
  for (; column + 8 <= width; column += 8) {
    totals[0] += four(row, 0) * four(vector, 0);
    totals[1] += four(row, 1) * four(vector, 1);
  }
  const Four both = totals[0] + totals[1];
  float total = (both[0] + both[1]) + (both[2] + both[3]);
  for (; column < width; ++column)
    total += load_unaligned<float>(row + column * sizeof(float)) * vector[column];
  return total;
}

}  // namespace

Matrix::Matrix(Reader& reader, bool quantized, int64_t width) : width_(static_cast<size_t>(width)) {
  const bool has_norms = quantized && reader.flag("flag for norms");
  rows_ = reader.number<int64_t>("number of rows", 0, INT32_MAX);
  reader.number<int64_t>("matrix's width", width, width);
  if (!quantized) {
    values_ = reader.take(rows_, width * int64_t{sizeof(float)}, "matrix");
    return;
  }
  const auto code_count = reader.number<int32_t>("number of codes");
  values_ = reader.take(code_count, 1, "codes");
  codebook_ = read_codebook(reader, width);
  if (code_count != rows_ * static_cast<int64_t>(codebook_.groups))
    io::refuse("it has ", code_count, " codes for ", rows_, " rows of ", codebook_.groups);
  if (!has_norms) return;
  norm_codes_ = reader.take(rows_, 1, "norms");
  norms_ = read_codebook(reader, 1);
}

Matrix::Codebook Matrix::read_codebook(Reader& reader, int64_t width) {
  reader.number<int32_t>("quantiser's width", width, width);
  const int64_t groups = reader.number<int32_t>("number of sub-vectors", 1, width);
  const int64_t group_width = reader.number<int32_t>("width of a sub-vector", 1);
  const int64_t last_width = reader.number<int32_t>("width of the last sub-vector", 1, group_width);
  if ((groups - 1) * group_width + last_width != width)
    io::refuse("its sub-vectors do not make a row");
  return {static_cast<size_t>(groups), static_cast<size_t>(group_width),
          static_cast<size_t>(last_width),
          reader.take(width, kCentroids * sizeof(float), "centroids")};
}

const char* Matrix::plain_row(int32_t row) const {
  return values_ + static_cast<size_t>(row) * width_ * sizeof(float);
}

float Matrix::norm(int32_t row) const {
  if (!norm_codes_) return 1;
  return load_unaligned<float>(norms_.centroids +
                               static_cast<unsigned char>(norm_codes_[row]) * sizeof(float));
}

void Matrix::sum_quantized(std::span<const int32_t> rows, float* sum) const {
  const auto [groups, group_width, last_width, centroids] = codebook_;
  const auto codes_of = [&, count = groups](int32_t row) {
    return reinterpret_cast<const unsigned char*>(values_) + static_cast<size_t>(row) * count;
  };
  size_t done = 0;
  if (group_width == 2) {  // fastText's default
    const auto row_at = [&, all = centroids](int32_t row) {
      return [all, codes = codes_of(row), scale = norm(row)](size_t column, Two /*type*/) {
        return scale * load_unaligned<Two>(all + (column / 2 * kCentroids + codes[column / 2]) *
                                                     sizeof(Two));
      };
    };
    done = sum_columns<Two, 1>(rows, sum_columns<Two, 8>(rows, 0, width_, sum, row_at), width_, sum,
                               row_at);
  }
  std::fill(sum + done, sum + width_, 0.0F);
  for (size_t group = (done + group_width - 1) / group_width; group < groups; ++group) {
    const size_t first = group * group_width, count = group + 1 < groups ? group_width : last_width;
    for (const int32_t row : rows) {
      const char* centroid =
          centroids + (first * kCentroids + codes_of(row)[group] * count) * sizeof(float);
      for (size_t i = 0; i < count; ++i)
        sum[first + i] += norm(row) * load_unaligned<float>(centroid + i * sizeof(float));
    }
  }
}

void Matrix::sum_rows(std::span<const int32_t> rows, float* sum) const {
  if (codebook_.groups > 0) return sum_quantized(rows, sum);
  const auto row_at = [&](int32_t row) {
    return [start = plain_row(row)]<class Vector>(size_t column, Vector /*type*/) {
      return load_unaligned<Vector>(start + column * sizeof(float));
    };
  };
  size_t done = sum_columns<Four, 8>(rows, 0, width_, sum, row_at);
  done = sum_columns<Four, 4>(rows, done, width_, sum, row_at);
  done = sum_columns<Four, 1>(rows, done, width_, sum, row_at);
  sum_columns<float, 1>(rows, done, width_, sum, row_at);
}

float Matrix::dot(int32_t row, const float* vector, float* scratch) const {
  if (codebook_.groups == 0) return dot_product(plain_row(row), vector, width_);
  sum_quantized({&row, 1}, scratch);
  return dot_product(reinterpret_cast<const char*>(scratch), vector, width_);
}

}  // namespace stw::models::fasttext
