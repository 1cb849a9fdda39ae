// Loops over lists of indices.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// The rows that `count` indices from `first` name, in place or in `buffer`, if each is in
// [base, base + limit) and none is skipped. Otherwise null.
const int64_t* plain_rows(const stw_indices& indices, int64_t first, int64_t count,
                          int64_t* buffer);
// Whether all are in [-1, limit).
bool rows_or_none(const int64_t* rows, int64_t count, int64_t limit);
// Lists the rows in [low, high) and their positions, counted from `first`. Returns how many.
int64_t keep_rows(const int64_t* rows, int64_t count, int64_t low, int64_t high, int64_t first,
                  int64_t* kept, int64_t* positions);
// out[i] += coordinates[i] * step, or -1 if either is negative.
void add_coordinates(const int64_t* coordinates, int64_t step, int64_t count, int64_t* out);
int64_t count_true(const void* mask, int64_t count);
int64_t true_positions(const uint8_t* mask, int64_t count, int64_t first, int64_t* positions);

// Writes the number of each of segments [first, last) to its members, which `bounds` delimits.
void label_members(const int64_t* bounds, int64_t first, int64_t last, int64_t* labels);

// Takes searches one level down a tree of sorted nodes. Each place goes from a node's number to
// that of its first key, plus how many of its keys are below the search's own.
constexpr int64_t kNodeBytes = 64;
void descend(const uint32_t* nodes, const uint32_t* keys, int64_t count, int64_t* places);
void descend(const uint64_t* nodes, const uint64_t* keys, int64_t count, int64_t* places);

struct Inversion {
  stw_dtype dtype;
  const void* values;
  int64_t length;
  int64_t value_base, position_base;
  int64_t low, high;  // the part of `out` to write
  void* out;
};
// Says whether every place of that part was written.
bool invert(const Inversion& job);

}  // namespace stw::cpu::simd
