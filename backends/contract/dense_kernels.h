/* Kernels that make, reduce and multiply dense arrays. */
#ifndef STREWN_CONTRACT_DENSE_KERNELS_H
#define STREWN_CONTRACT_DENSE_KERNELS_H

#include <strewn/operators/product.h>

#include "operands.h"

/* Copies, converting as `stw_cast` does. */
typedef struct stw_copy_args {
  int64_t ndim;
  const int64_t* shape;
  stw_view from;
  stw_view to;
} stw_copy_args;

typedef struct stw_fill_args {
  int64_t ndim;
  const int64_t* shape;
  double value;
  stw_view to;
} stw_fill_args;

/* out[i] = start + i * step, worked out in i64 for integer types. */
typedef struct stw_range_args {
  stw_dtype dtype;
  int64_t count;
  double start;
  double step;
  void* out;
} stw_range_args;

typedef int64_t stw_distribution;
enum { STW_UNIFORM = 0, STW_NORMAL, STW_INTEGERS };

/* Element i depends only on `key` and i, through `stw_random_bits` in random.h. */
typedef struct stw_random_args {
  stw_dtype dtype;
  int64_t count;
  stw_distribution distribution;
  uint64_t key;
  double first, second; /* low and high, or mean and deviation */
  int64_t low, high;    /* for integers */
  void* out;
} stw_random_args;

/* Element i is 0 if its draw is below the threshold, and otherwise data[i] * scale. The draws are
 * the low and then the high 32 bits of each element of the stream `key`. */
typedef struct stw_dropout_args {
  stw_dtype dtype;
  int64_t count;
  uint64_t key;
  int64_t threshold; /* below 2^32 */
  double scale;
  const void* data;
  void* out;
} stw_dropout_args;

/* Sums [outer, length, inner] to [outer, inner], then divides. Integers and bools give i64. */
typedef struct stw_sum_args {
  stw_dtype dtype;
  int64_t outer, length, inner;
  double divisor;
  const void* data;
  void* out;
} stw_sum_args;

/* The min or max along the middle axis of [outer, length, inner], which is not empty. */
typedef struct stw_extremes_args {
  stw_dtype dtype;
  int64_t outer, length, inner;
  stw_reduce reduce;
  const void* data;
  void* out;          /* or null */
  int64_t* positions; /* from `base`; or null */
  int64_t base;
} stw_extremes_args;

/* Running sums along the middle axis of [outer, length, inner]. Integers and bools give i64. */
typedef struct stw_scan_args {
  stw_dtype dtype;
  int64_t outer, length, inner;
  stw_bool exclusive;
  stw_bool reverse;
  const void* data;
  void* out;
} stw_scan_args;

/* For each member, the sum of those before it in its segment, or after it if `reverse`. The type is
 * f32 or f64, and the segments cover all members. */
typedef struct stw_segment_scan_args {
  stw_dtype dtype;
  stw_segments segments;
  stw_bool reverse;
  const void* data;
  void* out;
} stw_segment_scan_args;

typedef struct stw_matrix {
  const void* data;
  int64_t batch_stride, row_stride, column_stride;
} stw_matrix;

/* out[batch, m, n] = activation(a[batch, m, k] b[batch, k, n] + bias[n]). Each matrix is row-major
 * or column-major: one stride is 1, and the other is at least the length of a row or column. No
 * batch stride is negative. f16 and bf16 are rounded once, at the end. */
typedef struct stw_matmul_args {
  stw_dtype dtype;
  int64_t batch, m, n, k;
  stw_matrix a, b;
  const void* bias; /* or null */
  stw_activation activation;
  void* out;
  stw_bool in_place; /* `out` is the caller's own tensor */
} stw_matmul_args;

#endif
