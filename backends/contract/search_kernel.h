/* The kernel behind `stw_search`. A device may lack it, and then gets a composition of others. */
#ifndef STREWN_CONTRACT_SEARCH_KERNEL_H
#define STREWN_CONTRACT_SEARCH_KERNEL_H

#include <strewn/operators/search.h>

#include "operands.h"

/* `queries` [query_count, width] and `values` [query_count, k] are in the table's compute type.
 * Query q searches the `candidate_count` rows that `candidates` lists from q * candidate_stride on,
 * where null data stands for the whole table. `excluded` and `lists` are as for top_k. */
typedef struct stw_search_args {
  stw_rows table;
  int64_t column_stride; /* of the table, or of its bytes */
  int64_t bits;          /* 8 or 4 for quantised rows, otherwise 0 */
  int64_t rows, width;
  const void* queries;
  int64_t query_count;
  stw_metric metric;
  stw_rows bias; /* of width 1, in any floating-point type; its data may be null */
  stw_indices candidates;
  int64_t candidate_count, candidate_stride;
  stw_indices excluded;
  stw_segments lists;
  int64_t k;
  stw_bool nan_last; /* otherwise NaN is the best score */
  int64_t base;      /* of the positions, which are base - 1 where no row is left */
  void* values;
  int64_t* positions;
} stw_search_args;

#endif
