// The inner loops of training a linear classifier on a hinge loss.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// The level that is the mean of `lowest` and of all the scores above that level.
float level_of(const float* scores, int64_t count, float lowest);

// Adds `factors[i] * change` to the f32 row `rows[i]`, for each i below `count`.
struct RowUpdate {
  Table table;
  const int64_t* rows;
  const float* factors;
  int64_t count;
  const float* change;
  int64_t width;
};
void update_rows(const RowUpdate& job);

}  // namespace stw::cpu::simd
