// Loops that copy, add and multiply whole rows.
#pragma once

#include <array>
#include <numeric>

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// 0, 1, 2 and so on, for a list of rows that are in order.
inline constexpr auto kCounting = [] {
  std::array<int64_t, 1025> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

struct RowGather {
  Table from;
  const int64_t* rows;
  int64_t count;
  int64_t row_bytes;
  void* out;
  bool streaming;
  uint64_t limit = UINT64_MAX;
  bool is_cached = false;   // so that a prefetch would only cost time
  bool out_is_far = false;  // the whole result is too large for the second-level cache
};
// Stops and returns false at a row that, as an unsigned number, is not below the limit.
bool gather_rows(const RowGather& job);
// Row i of `out` gets the elements of row `rows[i]` whose winner is `first + i`, and zeros for the
// others, as for a negative row. The arrays are contiguous, and elements have 2, 4 or 8 bytes.
struct WonGather {
  const void* from;
  const int64_t* winners;
  int64_t size, width, limit;
  const int64_t* rows;
  int64_t first, count;
  void* out;
};
void gather_won(const WonGather& job);

// A matrix of elements of `size` bytes, copied to one with adjacent columns. Strides count
// elements.
struct BlockCopy {
  const void* from;
  int64_t from_row_stride, from_column_stride;
  void* to;
  int64_t to_row_stride;
  int64_t rows, columns, size;
  int64_t planes, from_plane_stride, to_plane_stride;  // there are so many such matrices
};
void copy_block(const BlockCopy& job);

void zero_bytes(void* out, int64_t bytes, bool streaming);

// Row from_rows[i] goes to row to_rows[i], in the order of i. Null `from_rows` are 0, 1, 2 and so
// on.
struct RowMoves {
  Table to;
  const int64_t* to_rows;
  Table from;
  const int64_t* from_rows;
  int64_t count;
  int64_t row_bytes;
  int64_t to_bytes = INT64_MAX;    // how much of each table the rows are spread over, which
  int64_t from_bytes = INT64_MAX;  // tells how far ahead to prefetch
  uint64_t limit = UINT64_MAX;
};
// Both return how many moves they made before a row of `to` that is not below the limit.
int64_t place_rows(const RowMoves& moves);
// A sum, product, min or max in f32 or f64. A sum may have a factor for each move in `scales`.
int64_t combine_rows(const RowMoves& moves, stw_dtype dtype, stw_reduce reduce, const void* scales);

// out[i, :] = values[i, :] * factors[i], for contiguous f32 arrays.
void scale_rows(const float* values, const float* factors, int64_t rows, int64_t width, float* out);

// A member of a gradient whose row an earlier member has named.
struct Repeat {
  uint16_t member, row;
};
// Adds each to the values at `addresses[row]`, in f32 or f64. The sum goes to a free row of `sums`,
// where its address then points. With no `addresses`, each is added to its own row of `sums`.
struct RepeatSums {
  stw_dtype dtype;
  int64_t width;
  const Repeat* repeats;
  int64_t count;
  const int64_t* member_addresses;
  int64_t* addresses;
  void* sums;
};
void add_repeats(const RepeatSums& job);

// out[i] is the dot product of two rows in f32 or f64, or 0 if either is negative.
struct RowDots {
  stw_dtype dtype;
  int64_t width, count;
  Table a;
  const int64_t* a_rows;
  Table b;
  const int64_t* b_rows;
  void* out;
};
void dot_rows(const RowDots& job);

}  // namespace stw::cpu::simd
