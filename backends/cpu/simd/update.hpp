// The optimizers' updates of rows.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

struct GradientRows {
  const int64_t* rows;
  int64_t count;
  int64_t known_rows;  // the length of `rows`, all of which may be prefetched
  int64_t width;
  const void* values;                  // contiguous, in the compute type
  const int64_t* addresses = nullptr;  // or else, where each row's values lie
};
// Prefetches the first rows of a list, which `update_rows` is too late for.
void prepare_rows(const stw_update& update, const int64_t* rows, int64_t count);
void update_rows(const stw_update& update, const GradientRows& gradient, double scale);
double sum_of_squares(const void* values, stw_dtype dtype, int64_t count);
// Of floating-point rows with adjacent columns. A NaN counts as infinity.
double largest_magnitude(const void* values, stw_dtype dtype, int64_t rows, int64_t width,
                         int64_t row_stride);

}  // namespace stw::cpu::simd
