// Reduces runs of rows in any type: the step that bags, segments, scatters and optimizers share.
#pragma once

#include "contract/combine.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/pool.hpp"

namespace stw::cpu {

void reduce_runs(const simd::Runs& runs);

// Whether `simd::pool_runs` takes them. It counts the members of a run in 32 bits for winners.
inline bool has_vector_routine(const simd::Runs& runs) {
  if (runs.column_stride != 1 || (runs.winners && runs.member_count > INT32_MAX)) return false;
  if (runs.weights && runs.reduce >= STW_REDUCE_MIN) return false;
  return runs.bits != 0 || (is_floating(runs.dtype) && runs.reduce != STW_REDUCE_PROD);
}

// Results that are converted or consumed at once pass through a tile of about this size.
constexpr int64_t kTileBytes = 8 << 10;

inline int64_t rows_per_tile(int64_t width, stw_dtype dtype) {
  return std::max<int64_t>(kTileBytes / std::max<int64_t>(width * size_of(dtype), 1), 1);
}

// Calls `visit` with the reduction as a constant. A mean counts as a sum.
template <class Visit>
void with_reduction(stw_reduce reduce, const Visit& visit) {
  switch (reduce) {
    case STW_REDUCE_PROD:
      return visit(std::integral_constant<stw_reduce, STW_REDUCE_PROD>());
    case STW_REDUCE_MIN:
      return visit(std::integral_constant<stw_reduce, STW_REDUCE_MIN>());
    case STW_REDUCE_MAX:
      return visit(std::integral_constant<stw_reduce, STW_REDUCE_MAX>());
    default:
      return visit(std::integral_constant<stw_reduce, STW_REDUCE_SUM>());
  }
}

}  // namespace stw::cpu
