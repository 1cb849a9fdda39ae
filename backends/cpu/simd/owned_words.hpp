// Picks out the members of a scatter that one thread owns, where each is a single word.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// Lists the rows in [low, high), and their words of 4 or 8 bytes, each at the start of 8.
struct OwnedWords {
  const int64_t* rows;
  Table words;  // adjacent
  int64_t count, limit;
  int64_t low, high;
  int64_t* kept_rows;
  int64_t* kept_words;
};
// Returns how many, or -1 if any row is outside [0, limit).
int64_t keep_words(const OwnedWords& job);

}  // namespace stw::cpu::simd
