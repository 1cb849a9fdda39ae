/* The kernels behind every gather, scatter, bag and segment. */
#ifndef STREWN_CONTRACT_INDEXING_KERNELS_H
#define STREWN_CONTRACT_INDEXING_KERNELS_H

#include "map_kernel.h"
#include "operands.h"

/* out[o, p, :] = data[o, indices[p], :], or the fill value where the index is dropped. With
 * `own_lists` the indices are [outer, count], and that is indices[o, p]. */
typedef struct stw_gather_args {
  stw_indices indices;
  int64_t outer, width;
  stw_rows data;
  int64_t column_stride; /* of `data` */
  double fill_value;
  stw_bool check_first;
  void* out;
  stw_bool own_lists;
} stw_gather_args;

/* A gather that also drops each index whose row is named again later in its list. The data is
 * contiguous, and the fill value is 0. */
typedef struct stw_gather_last_args {
  stw_gather_args gather;
} stw_gather_last_args;

/* A gather that keeps each element only for the p that won it in a scatter's min or max, and gives
 * 0 for the others. The data is contiguous floating point, and `winners` has its shape. An earlier
 * launch has checked the indices, which are one list. */
typedef struct stw_gather_won_args {
  stw_gather_args gather;
  const int64_t* winners;
} stw_gather_won_args;

/* out[p, :] = formula(a[p, :], table[indices[p], :], c[p, :]), on contiguous f32 or f64. An earlier
 * launch has checked the indices. `c` may be null. */
typedef struct stw_gather_map_args {
  stw_formula formula;
  stw_dtype dtype;
  stw_indices indices;
  int64_t width;
  const void *a, *table, *c;
  void* out;
} stw_gather_map_args;

/* Turns coordinates into row numbers, or -1 where one is dropped. For each position i in `shape`,
 * the `depth` coordinates are adjacent in `indices`, at offset sum(i[axis] * strides[axis]). Each
 * coordinate c is checked against limits[c], and the row is sum(i[axis] * steps[axis]) +
 * sum(coordinate c * coordinate_steps[c]). */
typedef struct stw_locate_args {
  stw_indices indices;
  int64_t ndim;
  const int64_t* shape;
  const int64_t* strides;
  const int64_t* steps;
  int64_t depth;
  const int64_t* limits;
  const int64_t* coordinate_steps;
  int64_t* out;
} stw_locate_args;

typedef int64_t stw_scatter_start;
enum { STW_START_IN_PLACE = 0, STW_START_FROM_ZERO, STW_START_FROM_COPY };

/* Combines source[o, p, :] into out[o, indices[p], :], in the order of p, though a backend may sum
 * a long run in fixed groups. Unless it is changed in place, `out` is contiguous. */
typedef struct stw_scatter_args {
  stw_indices indices;
  int64_t outer, width;
  stw_reduce reduce;
  stw_bool include_self;
  stw_scatter_start start;
  stw_rows initial; /* for STW_START_FROM_COPY */
  stw_rows source;  /* of the type of `out`; for a sum, also of its compute type */
  /* For floating-point sums, or null: the source row for each p, and a factor
   * for each p in the compute type. The last sources may be -1, and their indices are not read. */
  const int64_t* sources;
  const void* scales;
  stw_rows out;
  /* For min and max, or null: contiguous in the shape of `out` and filled with -1 by the caller. It
   * gets the p of each element that a source row wins. */
  int64_t* winners;
  /* As in a gather. Never in place, nor with sources, scales or winners. */
  stw_bool own_lists;
  stw_bool any_order; /* a sum may be added in an order that changes from run to run */
  stw_bool
      increasing; /* a promise that the indices are i64 rows from 0, each above the one before */
} stw_scatter_args;

/* out[s, :] = the reduction of weights[p] * table[indices[p], :] over the members p of segment s,
 * without the dropped ones. The indices may be null. Those past the last segment are not read. */
typedef struct stw_pooling {
  stw_rows table;
  int64_t column_stride; /* of the table; 1 if it is quantised */
  int64_t bits;          /* 8 or 4 for quantised rows, otherwise 0 */
  int64_t width;
  stw_indices indices;
  stw_segments segments;
  const void*
      weights;      /* in the compute type; or null. Not for a mean, nor a quantised min or max */
  stw_rows out;     /* of the table's type or its compute type */
  int64_t* winners; /* for min and max, or null: the p of each element; -1 if there is none */
  void* sizes;      /* for a mean, or null: each segment's divisor, in the compute type */
} stw_pooling;

typedef struct stw_pool_args {
  const stw_pooling* poolings;
  int64_t count;
  stw_reduce reduce;
  double fill_value; /* for empty segments */
  stw_bool check_first;
} stw_pool_args;

/* out[p] = the segment that holds member p, or -1 past the last one. */
typedef struct stw_labeling {
  stw_segments segments;
  int64_t* out;
} stw_labeling;

typedef struct stw_label_segments_args {
  const stw_labeling* labelings;
  int64_t count;
} stw_label_segments_args;

/* out[p] = table[indices[p], :] . values[sources[p], :], or 0 where either is dropped. `values` and
 * `out` are in the table's compute type. The indices and the sources may both be null. */
typedef struct stw_row_dots_args {
  stw_rows table;
  int64_t bits;
  int64_t width;
  stw_indices indices;
  stw_rows values;
  const int64_t* sources;
  void* out;
} stw_row_dots_args;

/* As `stw_renorm_rows`. */
typedef struct stw_renorm_args {
  stw_rows table;
  int64_t width;
  stw_indices indices;
  double max_norm;
  double order;
} stw_renorm_args;

/* As `stw_quantize_rows`. A row is its codes, then a scale and a bias: both f32 at 8 bits, and both
 * f16 at 4 bits, where the first column is in the low half of a byte. Value = code * scale + bias.
 */
typedef struct stw_quantize_args {
  stw_rows table;
  int64_t rows, width;
  int64_t bits;
  stw_rows out;
} stw_quantize_args;

#endif
