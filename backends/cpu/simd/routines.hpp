// The inner loops of the kernels. Each is compiled once for every instruction set, runs on the
// calling thread, takes rows that are already valid, and cannot fail.
#pragma once

#include <utility>

#include "contract/backend.h"
#include "contract/dtype.hpp"

namespace stw::cpu::simd {

// What fetching one row costs besides its bytes, in the units of `workers_for`.
constexpr int64_t kRowWork = 32;

// Random misses crowd out the hardware's own prefetching, so loops over narrow rows ask for the
// indices and sources this many places ahead.
constexpr int64_t kStreamAhead = 512;

// Outputs from this size on would not stay in cache for their reader, and are written past it.
constexpr int64_t kStreamingBytes = 24 << 20;

// The entries past its result that a routine may write to a list that it compacts into.
constexpr int64_t kSlack = 16;

// Rows at a fixed distance in bytes.
struct Table {
  const void* data;
  int64_t stride;

  int64_t address(int64_t index) const {
    // It wraps, since rows are prefetched before they are checked.
    return static_cast<int64_t>(reinterpret_cast<uintptr_t>(data) +
                                static_cast<uint64_t>(index) * static_cast<uint64_t>(stride));
  }
  char* row(int64_t index) const {
    return reinterpret_cast<char*>(address(index));  // NOLINT(performance-no-int-to-ptr)
  }
};

// The table whose row numbers are addresses, for rows that come from several arrays.
constexpr Table kAllMemory = {nullptr, 1};

inline Table table_of(const stw_rows& rows, int64_t outer = 0) {
  const int64_t size = size_of(rows.dtype);
  return {static_cast<char*>(rows.data) + outer * rows.outer_stride * size, rows.row_stride * size};
}

// indices.cpp

// The rows that `count` indices from `first` name, in place or in `buffer`, if each is in
// [base, base + limit) and none is skipped. Otherwise null.
const int64_t* plain_rows(const stw_indices& indices, int64_t first, int64_t count,
                          int64_t* buffer);
// Whether all are in [-1, limit).
bool rows_or_none(const int64_t* rows, int64_t count, int64_t limit);
// Lists the rows in [low, high) and their positions, counted from `first`. Returns how many.
int64_t keep_rows(const int64_t* rows, int64_t count, int64_t low, int64_t high, int64_t first,
                  int64_t* kept, int64_t* positions);
// out[i] += coordinates[i] * step, or -1 if either is negative.
void add_coordinates(const int64_t* coordinates, int64_t step, int64_t count, int64_t* out);
int64_t count_true(const void* mask, int64_t count);
int64_t true_positions(const uint8_t* mask, int64_t count, int64_t first, int64_t* positions);

struct Inversion {
  stw_dtype dtype;
  const void* values;
  int64_t length;
  int64_t value_base, position_base;
  int64_t low, high;  // the part of `out` to write
  void* out;
};
// Says whether every place of that part was written.
bool invert(const Inversion& job);

// rows.cpp

struct RowGather {
  Table from;
  const int64_t* rows;
  int64_t count;
  int64_t row_bytes;
  void* out;
  bool streaming;
  uint64_t limit = UINT64_MAX;
  bool is_cached = false;  // so that a prefetch would only cost time
};
// Stops and returns false at a row that, as an unsigned number, is not below the limit.
bool gather_rows(const RowGather& job);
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

// Row from_rows[i] goes to row to_rows[i], in the order of i.
struct RowMoves {
  Table to;
  const int64_t* to_rows;
  Table from;
  const int64_t* from_rows;
  int64_t count;
  int64_t row_bytes;
  bool is_cached = false;
};
void place_rows(const RowMoves& moves);
// A sum, product, min or max in f32 or f64. A sum may have a factor for each move in `scales`.
void combine_rows(const RowMoves& moves, stw_dtype dtype, stw_reduce reduce, const void* scales);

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

// pool.cpp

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
  int64_t first_member = 0;  // the one that `rows` and `weights` start with
  int64_t member_count;      // the length of `rows`, all of which may be prefetched
  const int64_t* bounds = nullptr;
  int64_t count = 0;
  stw_reduce reduce;
  double fill_value = 0;
  bool from_out = false;  // what `out` holds counts as the first member
  void* out = nullptr;
  int64_t out_stride;
  bool streaming = false;      // the rows of `out` are whole cache lines, to be written past it
  int64_t* winners = nullptr;  // [count, width]: the member, or -1
  void* sizes = nullptr;
};
// For floating-point and quantised rows with adjacent columns, and all reductions but the product.
// Says whether every member was taken.
bool pool_runs(const Runs& runs);

// update.cpp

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

// conversions.cpp

void widen_halves(const void* from, stw_dtype dtype, float* to, int64_t count);
void round_to_halves(const float* from, void* to, stw_dtype dtype, int64_t count);

// Quantises rows of f32.
struct Encoding {
  Table from;
  int64_t width, count, bits;
  Table out;
};
// Returns how many rows came before one that cannot be packed.
int64_t encode(const Encoding& job);

// Row i of `out` gets the values of 8-bit row rows[i]. None is dropped.
struct Decoding {
  Table from;
  int64_t width;
  const int64_t* rows;
  int64_t count;
  Table out;
};
void decode(const Decoding& job);

// map.cpp

// In f32 or f64. Inputs that the function lacks are null, and `out` may be an input. One whose
// bit is set in `scalars` has a single element.
void map(const stw_formula& formula, stw_dtype dtype, const void* const* inputs, void* out,
         int64_t count, unsigned scalars = 0);
// Dropout of the elements from the even place `first` on, in the compute type.
void drop(const stw_dropout_args& args, int64_t first, const void* data, void* out, int64_t count);

// reductions.cpp

// Adds the rows of a contiguous array in a compute type to `width` totals, which are f64 or i64.
void add_to_totals(const void* values, stw_dtype dtype, int64_t rows, int64_t width, void* totals);

// All of an f32 sum whose `length` is short, for the places [first, last) of its outer axis.
void sum_short(const stw_sum_args& args, int64_t first, int64_t last);
// The position of the min or max of at least 16 values in f32 or f64.
int64_t find_extreme(const void* values, stw_dtype dtype, stw_reduce reduce, int64_t count);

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

// normalize.cpp: each works on rows [first, last)

void normalize(const stw_normalize_args& args, int64_t first, int64_t last);
void normalize_gradient(const stw_normalize_gradient_args& args, int64_t first, int64_t last);

struct CrossEntropy {
  const stw_cross_entropy_args* args;
  const int64_t* labels;  // from 0, or -1 if ignored
  double factor;          // on the derivatives and masses
  void* losses;
};
void cross_entropy(const CrossEntropy& job, int64_t first, int64_t last);

// hash_grid.cpp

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

// sort.cpp

// A *sort key* has bit 61 set and none above it. That makes it an ordinary positive f64, whose
// minimum and maximum every instruction set has.
constexpr int kSortKeyBits = 61;

// Key i holds `(order key of element i - least) >> shift` above position i.
struct KeyRecipe {
  const stw_ordering* ordering;
  const void* row;
  uint64_t least;
  int shift;
  int position_bits;
};
void make_sort_keys(const KeyRecipe& recipe, int64_t first, int64_t count, uint64_t* keys);
// The least and the greatest order key of a row that is not empty.
std::pair<uint64_t, uint64_t> order_key_range(const stw_ordering& ordering, const void* row);
int64_t count_below(const uint64_t* keys, int64_t count, uint64_t bound);
// Moves the keys in [low, high) to the front, and returns how many they are.
int64_t keep_keys(uint64_t* keys, int64_t count, uint64_t low, uint64_t high);
// Sorts distinct keys into `out`, and leaves `keys` undefined.
void sort_distinct(uint64_t* keys, int64_t count, uint64_t* out);

// matmul.cpp

struct Matmul {
  stw_dtype dtype;
  int64_t m, n, k;
  stw_matrix a, b;
  const void* bias;
  bool accumulates;  // what `out` holds stands for the depth before this
  bool relu;
  bool by_dots;  // the rows of `a` and the columns of `b` are adjacent, and one kind is too few to
                 // pack
  void* out;
  int64_t out_stride;
};
void multiply(const Matmul& job);

}  // namespace stw::cpu::simd
