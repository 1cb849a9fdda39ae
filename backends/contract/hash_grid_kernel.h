/* The hash grid and its derivatives.
 *
 * All of them are gradients of one scalar: the sum, over points, levels and corners, of the
 * corner's weight times the dot product of its entry with the point's `codes` for that level. Its
 * gradient with respect to the codes is the encoding. With the incoming gradient as the codes, its
 * gradients with respect to the table and the coordinates are the backward pass. With `direction`,
 * each weight is replaced by its derivative along that direction, which gives the second
 * derivatives. */
#ifndef STREWN_CONTRACT_HASH_GRID_KERNEL_H
#define STREWN_CONTRACT_HASH_GRID_KERNEL_H

#include <strewn/operators/field.h>

#include "operands.h"

static const uint32_t stw_grid_primes[4] = {1U, 2654435761U, 805459861U, 3674653429U};

typedef struct stw_grid_level {
  double scale;
  int64_t resolution;
  int64_t first_entry, entries;
  stw_bool hashed;
} stw_grid_level;

/* Which gradient a launch writes. The input of the same name is not read. */
typedef int64_t stw_grid_result;
enum {
  STW_GRID_CODES = 0,   /* [points, levels, features] */
  STW_GRID_COORDINATES, /* [points, dimensions] */
  STW_GRID_TABLE,       /* [entries, features], and in `rows` [entries] each entry's own number, or
                           -1 if no point reaches it */
  STW_GRID_CORNERS      /* the weights [points, levels, 2^dimensions], and in `rows` their entries,
                           or -1 for a point that gives NaN */
};

/* All arrays are contiguous, and all but the table are in its compute type. */
typedef struct stw_hash_grid_args {
  stw_grid_result result;
  stw_dtype dtype; /* of the table */
  int64_t points, dimensions, features;
  const stw_grid_level* levels;
  int64_t level_count;
  stw_interpolation interpolation;
  stw_outside outside;
  const void* table;
  const void* coordinates;
  const void* codes;
  const void* direction; /* in the shape of the coordinates; or null */
  void* out;
  int32_t* rows;
  stw_bool any_order; /* as in a scatter, for STW_GRID_TABLE */
} stw_hash_grid_args;

#endif
