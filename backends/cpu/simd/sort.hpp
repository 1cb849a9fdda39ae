// Sorting by vectors.
#pragma once

#include <utility>

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// A *sort key* has bit 61 set and none above it. That makes it an ordinary positive f64, whose
// minimum and maximum every instruction set has.
constexpr int kSortKeyBits = 61;

// Key i holds `(order key of element i - least) >> shift` above position i.
struct KeyRecipe {
  const stw_ordering* ordering;
  const void* row;
  uint64_t least;
  int shift;
  int position_bits;
};
void make_sort_keys(const KeyRecipe& recipe, int64_t first, int64_t count, uint64_t* keys);
// The least and the greatest order key of a row that is not empty.
std::pair<uint64_t, uint64_t> order_key_range(const stw_ordering& ordering, const void* row);
int64_t count_below(const uint64_t* keys, int64_t count, uint64_t bound);
// Moves the keys in [low, high) to the front, and returns how many they are.
int64_t keep_keys(uint64_t* keys, int64_t count, uint64_t low, uint64_t high);
// Sorts distinct keys into `out`, and leaves `keys` undefined.
void sort_distinct(uint64_t* keys, int64_t count, uint64_t* out);

}  // namespace stw::cpu::simd
