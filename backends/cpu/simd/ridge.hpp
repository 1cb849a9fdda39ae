// Ridge regressions of many rows on one table: half a round of alternating least squares.
#pragma once

#include <cstdint>

namespace stw::cpu::simd {

constexpr int64_t kRidgeWidthStep = 16;
constexpr int64_t kMaxRidgeWidth = 256;

// Sums over the rows that have members, from which the next penalties are estimated. `precision` is
// the diagonal of a row's normal equations, and `mass` is the sum of its weights.
struct RidgeTotals {
  double squared_error = 0;
  double rows = 0;
  float square[kMaxRidgeWidth] = {}, square_by_mass[kMaxRidgeWidth] = {};
  float inverse_precision[kMaxRidgeWidth] = {}, inverse_precision_by_mass[kMaxRidgeWidth] = {};
};

// Each row x of `solutions` moves towards the least of
//
//   sum of weight * (target - x . table[id])^2  +  sum of (penalty + mass * penalty_by_mass) * x^2
//
// by `steps` of conjugate gradients. Its element `fixed` stays as it is.
struct Ridge {
  int64_t rows;
  const int64_t* offsets;  // rows + 1 of them, into the next three
  const int32_t* ids;
  const float *weights, *targets;
  const float* table;
  float* solutions;
  int64_t width;                           // a multiple of kRidgeWidthStep
  const float *penalty, *penalty_by_mass;  // for each column; `penalty` is positive
  int64_t fixed, steps;
};
void solve_ridge(const Ridge& job, RidgeTotals& totals);

}  // namespace stw::cpu::simd
