/* One optimizer step over all parameters. It is a single launch, so that it happens whole or not at
 * all, step counters included. It fails with STW_ERROR_AUTOGRAD if a merged gradient is not finite,
 * or would make a parameter or its state overflow. step_rules.hpp has the details. */
#ifndef STREWN_CONTRACT_OPTIMIZER_KERNEL_H
#define STREWN_CONTRACT_OPTIMIZER_KERNEL_H

#include <strewn/optimizer.h>

#include "operands.h"

/* Row indices[p] gets scales[p] * values[sources[p], :], as in a scatter's sum. With `winners`
 * (contiguous in the shape of the values) it gets only the elements whose winner is p. The indices
 * have been checked. */
typedef struct stw_row_gradient {
  stw_indices indices;
  stw_rows values; /* of one type in all terms: the parameter's, or its compute type */
  int64_t value_rows;
  const int64_t* sources;
  const void* scales;
  const int64_t* winners;
  /* A hint: the indices are i32, one for each row, and each is its own position or -1. There are no
   * sources, scales or winners, and the values are contiguous, with zeros in the rows left out. */
  stw_bool aligned;
} stw_row_gradient;

/* A parameter [rows, width], with either a dense gradient or the sum of row-sparse terms. State is
 * contiguous, in the compute type. */
typedef struct stw_update {
  stw_optimizer_options options; /* with 0 for each setting that the algorithm ignores */
  stw_rows parameter;
  int64_t column_stride; /* of the parameter */
  int64_t rows, width;
  const void* dense; /* contiguous, of the parameter's type; or null */
  const stw_row_gradient* terms;
  int64_t term_count;
  void* first;        /* the momentum, or Adam's first moment; or null */
  void* second;       /* the sum or mean of the squares, [rows] if row-wise; or null */
  int64_t* steps;     /* Adam, f16 and bf16: the steps taken so far, which the kernel advances */
  int64_t* row_steps; /* the same for each row, or null */
  int64_t group, position; /* in the optimizer, from 0: for faults, and to seed the rounding */
} stw_update;

typedef struct stw_step_args {
  const stw_update* updates;
  int64_t count;
  double clip_norm;    /* 0 for none; gradients are scaled by min(1, clip_norm / (norm + 1e-6)) */
  int64_t base;        /* for faults */
  stw_bool check_only; /* fail as the step would, and change nothing */
} stw_step_args;

#endif
