// Between `pool_runs` and its routines, each of which reduces a *tile*: as many columns as have
// their totals in registers. One is compiled for each number of vectors, which does what other
// libraries generate code for.
#pragma once

#include "cpu/simd/pool.hpp"

namespace stw::cpu::simd {

enum class Store : uint8_t { kPlain, kAsHalves, kStreaming };

// Some runs, and the same cells of each of their rows. Cells are elements, or the bytes of a
// quantised row. There are many routines, so all that can be is worked out for them.
struct TileJob {
  const int64_t* first_bound;
  const int64_t* last_bound;  // above the first
  // These three are indexed by the members' own numbers.
  const int64_t* rows;
  const int64_t* rows_ahead;  // to prefetch
  const void* weights;
  int64_t weight_mask;  // 0 if all members share one weight
  int64_t fetch_until;  // the first member with no row ahead
  int64_t last_byte;    // that a tile reads of a row, if it may be on one more cache line; or 0
  uint64_t limit;
  Table from, out;  // from the tile's first cell
  int64_t cells;
  int64_t trailer;  // the distance from there to a quantised row's scale
  bool from_out;
  Store store;
  const Runs* runs;
  int64_t first_cell;
};

// Says whether every member was taken.
using TileRoutine = bool (*)(const TileJob&);

// The routines of one reduction in one format.
struct TileRoutines {
  int64_t lanes, max_vectors;
  // A job `is_simple` if it has no weights, does not stream, and starts from zero.
  TileRoutine (*find)(int64_t cells, bool is_simple);
};

TileRoutines sum_routines(const Runs& runs);
TileRoutines extreme_routines(const Runs& runs);

// Turns the sums of the runs into means, fills those of no members, and notes the sizes.
void finish_sums(const Runs& runs, bool took_all);

}  // namespace stw::cpu::simd
