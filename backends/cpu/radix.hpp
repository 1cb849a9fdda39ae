// A stable radix sort of 64-bit keys, whose low bits carry a position along.
#pragma once

#include <cstdint>

namespace stw::cpu {

// Sorts by bits [low, high), above which all keys are equal. `spare` is as long as `keys`. Returns
// whichever of the two holds the result.
uint64_t* sort_keys(uint64_t* keys, uint64_t* spare, int64_t count, int low, int high,
                    int64_t workers);

}  // namespace stw::cpu
