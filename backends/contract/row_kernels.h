/* Kernels that work on each row of a contiguous [rows, width] array, in f32 or f64. */
#ifndef STREWN_CONTRACT_ROW_KERNELS_H
#define STREWN_CONTRACT_ROW_KERNELS_H

#include "operands.h"

typedef int64_t stw_normalization;
enum { STW_SOFTMAX = 0, STW_LOG_SOFTMAX, STW_LAYER_NORM, STW_L2_NORM };

typedef struct stw_normalize_args {
  stw_normalization kind;
  stw_dtype dtype;
  int64_t rows, width;
  double epsilon;
  const void* data;
  const void* scale; /* for a layer norm; each of these two may be null */
  const void* bias;
  void* out;
  void* factors; /* for either norm, or null: what each row was multiplied by */
} stw_normalize_args;

/* The gradient of the data. `forward` is as it was launched, with neither scale nor bias; its data
 * is not read. */
typedef struct stw_normalize_gradient_args {
  stw_normalize_args forward;
  const void* incoming;
  void* out;
} stw_normalize_gradient_args;

/* As `stw_cross_entropy`. A row's *mass* is the sum of the weights that its label puts on the
 * classes, divided by the divisor of a mean. Its derivatives are its softmax times its mass, minus
 * those weights. */
typedef struct stw_cross_entropy_args {
  stw_dtype dtype;
  int64_t width;
  const void* logits;
  stw_indices labels;
  int64_t ignored_label; /* compared with the labels before the index base is subtracted */
  const void* class_weights;
  double smoothing;
  stw_reduce reduce;
  void* loss;
  void* derivatives; /* both of these or neither may be null */
  void* masses;
} stw_cross_entropy_args;

#endif
