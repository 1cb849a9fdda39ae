// For hash tables keyed by integers or addresses.
#pragma once

#include <cstdint>

namespace stw {

// Fibonacci hashing: the high bits of the result are well mixed, also for consecutive keys.
constexpr uint64_t fibonacci_hash(uint64_t key) { return key * 0x9e3779b97f4a7c15; }

}  // namespace stw
