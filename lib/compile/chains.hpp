// Fuses launches that work row by row into chains, which run a tile of the batch at a time. It sees
// only kernels and the bytes that they touch, so it serves any model, forward and backward alike.
#pragma once

#include "compile/trace.hpp"

namespace stw::compile {

// One launch, or a chain of several.
struct Task {
  std::vector<Launch> launches;
  // The rest are for a chain, as in `stw_chain_args`.
  std::vector<stw_stage> stages;
  WordId rows = -1;
  int64_t tile_row_bytes = 0;
  int64_t row_bytes = 0;
};

struct TaskList {
  std::vector<Task> tasks;
  std::vector<uint8_t> is_tile_local;  // for each buffer: whether it exists only within a tile
};

// `largest` has the words at the greatest sizes that the trace serves.
TaskList find_chains(const Trace& trace, std::span<const int64_t> largest);

}  // namespace stw::compile
