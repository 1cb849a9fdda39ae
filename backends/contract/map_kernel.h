/* The one kernel behind every elementwise operator. */
#ifndef STREWN_CONTRACT_MAP_KERNEL_H
#define STREWN_CONTRACT_MAP_KERNEL_H

#include "operands.h"

/* formulas.inc lists the functions and defines them. */
typedef int64_t stw_map_function;
enum {
#define STW_NUMERIC(name, floating, integer) name,
#define STW_FLOATING(name, formula) name,
#define STW_INTEGER(name, formula) name,
#include "formulas.inc"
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
