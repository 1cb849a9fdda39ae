#include "models/classifier/scorer.hpp"

#include <cmath>

#include "cpu/simd/pool.hpp"

namespace stw::models::classifier {

// Rows of 4 bits are summed two columns at a time.
Scorer::Scorer(const Table& table, const OutputLayer& output, int64_t labels)
    : table_(table),
      output_(output),
      sums_(static_cast<size_t>(table.width() + (table.bits() == 4 ? table.width() % 2 : 0))),
      scores_(static_cast<size_t>(labels)) {}

std::span<float> Scorer::scores(std::span<const int64_t> rows, const float* values) {
  const int64_t bounds[] = {0, std::ssize(rows)};
  cpu::simd::pool_runs({.from = {table_.stored_row(0), table_.row_bytes()},
                        .dtype = table_.bits() == 0 ? STW_F32 : STW_U8,
                        .bits = table_.bits(),
                        .width = std::ssize(sums_),
                        .rows = rows.data(),
                        .weights = values,
                        .member_count = std::ssize(rows),
                        .table_bytes = 0,
                        .bounds = bounds,
                        .count = 1,
                        .reduce = STW_REDUCE_SUM,
                        .out = sums_.data(),
                        .out_stride = std::ssize(sums_)});
  output_.score(sums_.data(), scores_);
  return scores_;
}

void require_finite(std::span<const float> values) {
  // Far below the largest f32, so that sums and products of a few are finite too.
  constexpr float kLargest = 1e15F;
  int all_fine = 1;
  for (const float value : values) all_fine &= static_cast<int>(std::abs(value) < kLargest);
  if (all_fine == 0) fail(STW_ERROR_FORMAT, "model", "the model's weights are not finite");
}

}  // namespace stw::models::classifier
