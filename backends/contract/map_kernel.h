/* The one kernel behind every elementwise operator. */
#ifndef STREWN_CONTRACT_MAP_KERNEL_H
#define STREWN_CONTRACT_MAP_KERNEL_H

#include "operands.h"

/* Functions of the inputs a, b and c and the constants j and k. One without a comment is the
 * operator of its name. A test gives 1 or 0. */
typedef int64_t stw_map_function;
enum {
  /* In every compute type. */
  STW_MAP_ADD = 0,
  STW_MAP_SUBTRACT,
  STW_MAP_MULTIPLY,
  STW_MAP_DIVIDE, /* for integers, `floor_divide` */
  STW_MAP_MINIMUM,
  STW_MAP_MAXIMUM,
  STW_MAP_CLIP, /* to [j, k] */
  STW_MAP_NEGATE,
  STW_MAP_ABS,
  STW_MAP_SIGN,
  STW_MAP_EQUAL,
  STW_MAP_NOT_EQUAL,
  STW_MAP_LESS,
  STW_MAP_LESS_EQUAL,
  STW_MAP_DIFFERS, /* a != b, where all NaNs are equal */
  STW_MAP_SELECT,  /* b where a is not 0, and otherwise c */

  /* For integers only. */
  STW_MAP_REMAINDER,

  /* The rest are for floating point only. */
  STW_MAP_AFFINE,       /* j * a + k */
  STW_MAP_SCALED,       /* j * a * b */
  STW_MAP_MULTIPLY_ADD, /* a * b + c */
  STW_MAP_POWER,
  STW_MAP_SQUARE,
  STW_MAP_SQRT,
  STW_MAP_RECIPROCAL,
  STW_MAP_FLOOR,
  STW_MAP_CEIL,
  STW_MAP_ROUND,
  STW_MAP_EXP,
  STW_MAP_SHARE, /* exp(a), for an a that is not positive */
  STW_MAP_EXPM1,
  STW_MAP_LOG,
  STW_MAP_LOG1P,
  STW_MAP_SIN,
  STW_MAP_COS,
  STW_MAP_ERF,
  STW_MAP_RELU,
  STW_MAP_LEAKY_RELU, /* with slope j */
  STW_MAP_SIGMOID,
  STW_MAP_TANH,
  STW_MAP_GELU,
  STW_MAP_GELU_BY_TANH,
  STW_MAP_SOFTPLUS,

  /* b times a function's derivative at a, or for the sigmoid and tanh, where its result is a. */
  STW_MAP_CLIP_GRADIENT,
  STW_MAP_ABS_GRADIENT,
  STW_MAP_RELU_GRADIENT,
  STW_MAP_LEAKY_RELU_GRADIENT,
  STW_MAP_SIGMOID_GRADIENT,
  STW_MAP_TANH_GRADIENT,
  STW_MAP_GELU_GRADIENT,
  STW_MAP_GELU_BY_TANH_GRADIENT,
  STW_MAP_SOFTPLUS_GRADIENT,

  /* The loss of a for the target b, where Huber's delta is j. */
  STW_MAP_SQUARED_LOSS,
  STW_MAP_ABSOLUTE_LOSS,
  STW_MAP_HUBER_LOSS,
  STW_MAP_LOGISTIC_LOSS,
  STW_MAP_POISSON_LOSS,

  /* k * c times that loss's derivative by a. */
  STW_MAP_SQUARED_LOSS_GRADIENT,
  STW_MAP_ABSOLUTE_LOSS_GRADIENT,
  STW_MAP_HUBER_LOSS_GRADIENT,
  STW_MAP_LOGISTIC_LOSS_GRADIENT,
  STW_MAP_POISSON_LOSS_GRADIENT
};

typedef struct stw_formula {
  stw_map_function function;
  double j, k;
} stw_formula;

/* Inputs are converted to the compute type of `dtype`, and the result to `out_dtype`. `out` may be
 * a contiguous input of its own type. */
typedef struct stw_map_args {
  stw_formula formula;
  stw_dtype dtype;
  int64_t ndim;
  const int64_t* shape;
  int64_t input_count;
  stw_view inputs[3];
  stw_dtype out_dtype;
  void* out;
} stw_map_args;

#endif
