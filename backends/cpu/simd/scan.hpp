// Running sums.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// Adds rows of a compute type, which lie `step` elements apart, to `width` totals in f64 or i64.
// With `out`, which has the layout of the values and may be them, each row gets `offsets` plus the
// totals so far. The totals get the same bits either way.
struct RunningSums {
  stw_dtype dtype;
  const void* values;
  int64_t rows, width, step;
  void* totals;
  const void* offsets = nullptr;
  void* out = nullptr;
};
void scan(const RunningSums& job);

}  // namespace stw::cpu::simd
