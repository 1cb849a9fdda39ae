/* Argument types that several kernels share. */
#ifndef STREWN_CONTRACT_OPERANDS_H
#define STREWN_CONTRACT_OPERANDS_H

#include <strewn/operators/common.h>

/* A strided array. Its shape is among the kernel's arguments. */
typedef struct stw_view {
  void* data;
  stw_dtype dtype;
  const int64_t* strides;
} stw_view;

/* An array seen as [outer, rows, width], with the elements of a row adjacent. */
typedef struct stw_rows {
  void* data;
  stw_dtype dtype;
  int64_t outer_stride;
  int64_t row_stride;
} stw_rows;

/* How an index names a row. With base 1, a value below 1 is a fault in every mode. An index that
 * STW_INDEX_FILL leaves without a row, or that names row `skip`, is *dropped*. */
typedef struct stw_index_rule {
  const char* name; /* the argument, for faults */
  int64_t base;
  stw_index_mode mode;
  stw_bool negatives; /* whether [-limit, 0) counts from the end */
  int64_t skip;       /* from 0; -1 for none */
} stw_index_rule;

/* Null data stands for 0, 1, 2 and so on, where a kernel says so. */
typedef struct stw_indices {
  const void* data;
  stw_dtype dtype;
  int64_t count;
  int64_t limit; /* the number of rows */
  stw_index_rule rule;
} stw_indices;

/* Cuts `members` positions into `count` segments. With null offsets they all have the same length.
 * Otherwise there are `count + 1` offsets, or `count` if the last segment goes to the end. */
typedef struct stw_segments {
  const void* offsets;
  stw_dtype dtype;
  int64_t offset_count;
  int64_t count;
  int64_t members;
  int64_t base;
  stw_bool covering; /* the last offset must be the end */
  const char* name;
} stw_segments;

#endif
