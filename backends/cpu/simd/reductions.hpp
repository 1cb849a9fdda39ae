// Sums and extremes of dense arrays.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// Adds the rows of a contiguous array in a compute type to `width` totals, which are f64 or i64.
void add_to_totals(const void* values, stw_dtype dtype, int64_t rows, int64_t width, void* totals);

// All of an f32 sum whose `length` is short, for the places [first, last) of its outer axis.
void sum_short(const stw_sum_args& args, int64_t first, int64_t last);

// Turns rows of sums, in f32 or f64, into means. Those with a count of 0 stay as they are.
struct RowMeans {
  stw_dtype dtype;
  Table sums;
  int64_t rows, width;
  const uint32_t* counts;
  bool one_more;  // each sum has a term that is not counted
};
void divide_rows(const RowMeans& job);

// The position of the min or max of at least 16 values of a compute type.
int64_t find_extreme(const void* values, stw_dtype dtype, stw_reduce reduce, int64_t count);

// How many of `count` values in f32 or f64 can be passed over, from the first on, for they all come
// after `*bar` in the ordering. No NaN does. It counts whole vectors only.
int64_t count_worse(const stw_ordering& ordering, const void* values, int64_t count,
                    const void* bar);

// Each of at least 16 values that beats its column's best takes its place, and leaves `position`.
struct ColumnExtremes {
  const void* values;
  stw_dtype dtype;
  stw_reduce reduce;
  int64_t width, position;
  void* best;
  int64_t* positions;
};
void keep_extremes(const ColumnExtremes& job);

}  // namespace stw::cpu::simd
