/* Kernels that order and search the rows of a contiguous [rows, length] array. Positions that they
 * write count from `base`. */
#ifndef STREWN_CONTRACT_ORDER_KERNELS_H
#define STREWN_CONTRACT_ORDER_KERNELS_H

#include "operands.h"

/* -0 ties with +0, and all NaNs tie: above infinity, or with `nan_last` after everything. */
typedef struct stw_ordering {
  stw_dtype dtype;
  int64_t rows, length;
  stw_bool descending;
  stw_bool nan_last;
  const void* data;
} stw_ordering;

/* A stable sort of each row. It writes the i64 positions, or with `values` the elements. */
typedef struct stw_sort_args {
  stw_ordering ordering;
  int64_t base;
  void* out;
  stw_bool values;
} stw_sort_args;

/* The first k positions of that order, from 0 and padded with -1. It skips the `excluded`
 * positions: segment r of `lists` for row r, or its only segment for all rows. */
typedef struct stw_top_k_args {
  stw_ordering ordering;
  int64_t k;
  stw_indices excluded;
  stw_segments lists;
  int64_t* out;
} stw_top_k_args;

/* Inverts `rows` permutations of `indices.limit` elements, to the type of the indices. */
typedef struct stw_invert_args {
  stw_indices indices;
  int64_t rows;
  int64_t base;
  void* out;
} stw_invert_args;

/* The coordinates, [count, ndim], of the `count` true elements of a bool array. */
typedef struct stw_compact_args {
  int64_t ndim;
  const int64_t* shape;
  const void* mask;
  int64_t count;
  int64_t base;
  int64_t* out;
} stw_compact_args;

/* As `stw_searchsorted`, with `count` values for each sorted row. */
typedef struct stw_searchsorted_args {
  stw_ordering sorted;
  const void* values;
  int64_t count;
  stw_bool right;
  int64_t base;
  int64_t* out;
} stw_searchsorted_args;

#endif
