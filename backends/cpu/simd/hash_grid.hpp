// The hash grid, a block of points and a level at a time.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

constexpr int64_t kGridBlock = 64;
constexpr int64_t kGridStaging = kGridBlock * 16 * 8;

// Up to kGridBlock points from `first`, at one level. The three arrays hold a padded column for
// each dimension, and start at that point.
struct GridBlock {
  const stw_hash_grid_args* args;
  int64_t level, first, count;
  int64_t column_stride;
  const void* coordinates;
  const void* direction;
  void* sums;      // for the coordinates' gradient; levels must come in order
  float* staging;  // for a 16-bit table
};
void run_grid_block(const GridBlock& block);
// For the table's gradient: writes the level's `rows`, and makes its sums of -0 into 0.
void finish_grid_level(const stw_hash_grid_args& args, int64_t level);

}  // namespace stw::cpu::simd
