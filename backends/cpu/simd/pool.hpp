// Reduces runs of rows: the loop behind bags and segments.
#pragma once

#include "contract/numbers.hpp"
#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// Run r reduces members [bounds[r], bounds[r + 1]), without those whose row is outside [0, limit).
// `weights`, `out` and `sizes` are in the compute type.
struct Runs {
  Table from;
  stw_dtype dtype;
  int64_t column_stride = 1;
  int64_t bits = 0;
  int64_t width;              // even, at 4 bits
  int64_t later_columns = 0;  // between those and a quantised row's scale
  const int64_t* rows;
  uint64_t limit = INT64_MAX;
  const void* weights = nullptr;
  int64_t first_member = 0;         // the one that `rows` and `weights` start with
  int64_t member_count;             // the length of `rows`, all of which may be prefetched
  int64_t table_bytes = INT64_MAX;  // which tells how far ahead to prefetch; 0 if read in order
  const int64_t* bounds = nullptr;
  int64_t count = 0;
  stw_reduce reduce;
  double fill_value = 0;
  bool from_out = false;  // what `out` holds counts as the first member
  void* out = nullptr;
  int64_t out_stride;
  bool rounds = false;         // for a plain sum of f16: `out` is in f16 too
  bool streaming = false;      // the rows of `out` are whole cache lines, to be written past it
  int64_t* winners = nullptr;  // [count, width]: the member, or -1
  void* sizes = nullptr;

  stw_dtype compute_type() const {
    return bits != 0 ? stw_dtype{STW_F32} : stw::compute_type(dtype);
  }
  bool is_plain_sum() const {
    return reduce == STW_REDUCE_SUM && std::bit_cast<uint64_t>(fill_value) == 0 && !sizes;
  }

  // Runs [first, first + some) alone, of a sum or mean.
  Runs part(int64_t first, int64_t some) const {
    Runs runs = *this;
    runs.bounds += first;
    runs.count = some;
    runs.out = advance(out, compute_type(), first * out_stride);
    if (sizes) runs.sizes = advance(sizes, compute_type(), first);
    return runs;
  }
};

// For floating-point and quantised rows with adjacent columns, and all reductions but the product.
// Says whether every member was taken.
bool pool_runs(const Runs& runs);

}  // namespace stw::cpu::simd
