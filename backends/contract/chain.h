/* A chain: kernels that work on a batch row by row, run together on one tile of rows at a time.
 * What passes between them then stays in cache, and threads meet once for all of them. The results
 * have the bits of the same launches made one after another. tiling.hpp says how a kernel is cut.
 */
#ifndef STREWN_CONTRACT_CHAIN_H
#define STREWN_CONTRACT_CHAIN_H

#include <strewn/graph.h>

#include "kernels.h"

#define STW_MAX_TILED_OPERANDS 5

/* One launch of a chain. */
typedef struct stw_stage {
  stw_kernel kernel;
  int64_t arguments; /* where its struct starts, among the chain's words */
  int64_t axis;      /* the one that is cut */
  int64_t per_row;   /* places of that axis for each row of the batch */
  /* For each operand that is cut: -1, or its place in a row of the tile buffer, in bytes. Such an
   * operand exists only a tile at a time, and its pointer holds an offset from that place. */
  int64_t slots[STW_MAX_TILED_OPERANDS];
} stw_stage;

typedef struct stw_chain_args {
  int64_t rows;
  const stw_stage* stages;
  int64_t count;
  const int64_t* words;
  int64_t tile_row_bytes; /* of the tile buffer */
  int64_t row_bytes;      /* that the stages read and write for a row, in all */
  stw_schedule schedule;
  stw_bool in_step; /* an optimizer's step reads its results, and writes what it reads */
} stw_chain_args;

#endif
