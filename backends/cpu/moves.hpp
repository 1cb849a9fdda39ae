// Moves members of a scatter that are already assigned to the calling thread.
#pragma once

#include <optional>

#include "cpu/long_sums.hpp"
#include "cpu/partition.hpp"

namespace stw::cpu {

// Up to a block of members, by their rows in `to` and their positions.
struct Members {
  simd::Table to;
  int64_t to_bytes;  // that the rows are spread over
  const int64_t* rows;
  int64_t* positions;  // which may be written over; null if they count up from `first`
  int64_t count;
  int64_t first = 0;
};
// Returns how many it moved before a row that is not valid.
int64_t move_members(const stw_scatter_args& args, int64_t outer, const Members& members);

// Loops for rows of one word that lie side by side in `to`, where listing the members would cost
// more than moving them. They do not prefetch the rows that they write.
struct WordLoops {
  // Word i goes to row `rows[i]`. Returns how many it moved before a row outside [0, limit).
  int64_t (*move_list)(void* to, const int64_t* rows, simd::Table words, int64_t count,
                       int64_t limit);
  void (*move_bucket)(const Partition& partition, int64_t bucket, void* to,
                      std::optional<HotRows::Share>& hot);
};
// Null for other scatters.
const WordLoops* word_loops(const stw_scatter_args& args);

}  // namespace stw::cpu
