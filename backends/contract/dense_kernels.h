/* Kernels that take no indices, but for the labels of a cross-entropy. */
#ifndef STREWN_CONTRACT_DENSE_KERNELS_H
#define STREWN_CONTRACT_DENSE_KERNELS_H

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

/* Element i depends on `key` and i alone, by the function of random.h. */
typedef struct stw_random_args {
  stw_dtype dtype;
  int64_t count;
  stw_distribution distribution;
  uint64_t key;
  double first, second; /* low and high, or mean and deviation */
  int64_t low, high;    /* for integers */
  void* out;
} stw_random_args;

typedef int64_t stw_map_function;
enum {
  STW_MAP_ADD = 0,
  STW_MAP_SUBTRACT,
  STW_MAP_MULTIPLY,
  STW_MAP_DIVIDE, /* integers round down, and b is positive */
  STW_MAP_RELU,
  STW_MAP_RELU_GRADIENT, /* b where a is not <= 0, and otherwise 0 */
  STW_MAP_EXP,
  STW_MAP_DIFFERS, /* a != b, where all NaNs are equal */
  STW_MAP_SELECT   /* b where a is not 0, and otherwise c */
};

/* An elementwise function. Inputs are converted to the compute type of `dtype`, and the result to
 * `out_dtype`. */
typedef struct stw_map_args {
  stw_map_function function;
  stw_dtype dtype;
  int64_t ndim;
  const int64_t* shape;
  int64_t input_count;
  stw_view inputs[3];
  stw_dtype out_dtype;
  void* out;
} stw_map_args;

/* Sums [outer, length, inner] to [outer, inner], then divides. Integers and bools give i64. */
typedef struct stw_sum_args {
  stw_dtype dtype;
  int64_t outer, length, inner;
  double divisor;
  const void* data;
  void* out;
} stw_sum_args;

/* Running sums along the middle axis of [outer, length, inner]. Integers and bools give i64. */
typedef struct stw_scan_args {
  stw_dtype dtype;
  int64_t outer, length, inner;
  stw_bool exclusive;
  stw_bool reverse;
  const void* data;
  void* out;
} stw_scan_args;

typedef struct stw_matrix {
  const void* data;
  int64_t batch_stride, row_stride, column_stride;
} stw_matrix;

/* out[batch, m, n] = a[batch, m, k] b[batch, k, n] + bias[n], in f32 or f64. One of the two strides
 * of each matrix is 1, and the other at least the extent that it passes over. */
typedef struct stw_matmul_args {
  stw_dtype dtype;
  int64_t batch, m, n, k;
  stw_matrix a, b;
  const void* bias; /* or null */
  void* out;
} stw_matmul_args;

/* The softmax of each row of [rows, width], in f32 or f64. With labels, `losses` gets each row's
 * cross-entropy, and `out`, which may then be null, gets the softmax less 1 at the label. */
typedef struct stw_softmax_args {
  stw_dtype dtype;
  int64_t rows, width;
  const void* data;
  stw_indices labels;
  void* out;
  void* losses;
} stw_softmax_args;

#endif
