// Sorting by vectors. A key is an i32, or an f64 that is neither NaN nor subnormal: every
// instruction set has the minimum and maximum of those two types.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// Sorts into `out`, and leaves `keys` undefined.
void quicksort(stw_dtype dtype, void* keys, int64_t count, void* out);

// Copies the keys to `out` with those below the pivot first, and returns how many they are.
int64_t partition(stw_dtype dtype, const void* keys, int64_t count, const void* pivot, void* out);

}  // namespace stw::cpu::simd
