// A kernel that makes several passes over each short row reads from memory in one of them, and
// computes in the others. Prefetching the next row during those lets the two overlap.
#pragma once

#include <algorithm>
#include <bit>

#include "cpu/simd/routines.hpp"

namespace stw::cpu {

// How far ahead of a loop that streams from memory to prefetch. On Zen 5, a quarter of this gained
// half as much.
constexpr int64_t kPrefetchBytes = 8 << 10;

// GCC drops a call that it has not inlined yet if all that it does is prefetch.
[[gnu::always_inline]] inline void prefetch_ahead_of(const void* place) {
  __builtin_prefetch(simd::Table{place, 1}.row(kPrefetchBytes));
}

// An array of `bytes`, among others that follow it in memory. One of those is prefetched over a
// loop of `steps` steps; or if it is long only its start, from which the hardware takes over.
class NextArray {
 public:
  static constexpr int64_t kStepsPerPrefetch = 4;

  NextArray(const void* array, int64_t bytes, int64_t steps)
      : next_{simd::Table{array, bytes}.row(
                  bytes > kMaxBytes ? 0 : rough_quotient(kPrefetchBytes, bytes)),
              std::min<int64_t>(rough_quotient(kStepsPerPrefetch * bytes, steps), 64)} {}

  void prefetch() {
    __builtin_prefetch(next_.data);
    next_.data = next_.row(1);
  }

 private:
  // After a longer array, the next would be evicted before its use, or belong to another thread.
  // The array then prefetches itself.
  static constexpr int64_t kMaxBytes = 64 << 10;

  // At least a / b, and at most twice that plus 1. A division would show in the time of a short
  // row.
  static int64_t rough_quotient(int64_t a, int64_t b) {
    return (a >> std::bit_width(static_cast<uint64_t>(b) / 2)) + 1;
  }

  simd::Table next_;
};

inline NextArray next_list(const stw_indices& list) {
  return {list.data, list.count * size_of(list.dtype), list.count};
}

// Calls `visit(i)` for each i below `steps`.
template <class Visit, class... Arrays>
[[gnu::always_inline]] inline void for_each_reading_ahead(int64_t steps, const Visit& visit,
                                                          Arrays... arrays) {
  int64_t i = 0;
  for (; i + NextArray::kStepsPerPrefetch <= steps; i += NextArray::kStepsPerPrefetch) {
    (arrays.prefetch(), ...);
    _Pragma("GCC unroll 4") for (int64_t j = 0; j < NextArray::kStepsPerPrefetch; ++j) visit(i + j);
  }
  for (; i < steps; ++i) visit(i);
}

}  // namespace stw::cpu
