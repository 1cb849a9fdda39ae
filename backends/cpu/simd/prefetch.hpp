// How loops over rows at random ask for them ahead of time. The distances were measured on Zen 5.
#pragma once

#include <algorithm>

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

constexpr int64_t kLine = 64;

// Tables up to these sizes are taken to be in the first, second and last level of cache.
constexpr int64_t kFirstLevelBytes = 64 << 10;
constexpr int64_t kSecondLevelBytes = 1 << 20;
constexpr int64_t kLastLevelBytes = 16 << 20;

// How many rows ahead to prefetch, or 0 for not at all. It takes more rows to hide a longer wait,
// and more again for skewed ids, whose hits pass quickly. Too many push each other out of the first
// level. In the second level, the processor looks far enough ahead by itself for rows of one line.
constexpr int64_t rows_ahead(int64_t row_bytes, int64_t table_bytes = INT64_MAX) {
  row_bytes = std::max<int64_t>(row_bytes, 1);
  if (table_bytes > kLastLevelBytes) return std::clamp<int64_t>(16384 / row_bytes, 4, 128);
  if (table_bytes > kSecondLevelBytes) return std::clamp<int64_t>(8192 / row_bytes, 4, 128);
  if (table_bytes <= kFirstLevelBytes || row_bytes <= kLine) return 0;
  return std::clamp<int64_t>(4096 / row_bytes, 4, 16);
}

// Asks for every cache line of a row.
[[gnu::always_inline]] inline void prefetch(const char* row, int64_t bytes) {
  for (int64_t offset = 0; offset < bytes; offset += kLine) __builtin_prefetch(row + offset);
  if (bytes > 16 || (bytes & (bytes - 1)) != 0) __builtin_prefetch(row + bytes - 1);
}

// The same for the rows of one table, with no line twice where their alignment rules that out.
// Prefetches count as loads, which are what limits a loop in cache.
class RowPrefetcher {
 public:
  RowPrefetcher(Table table, int64_t bytes) : table_(table) {
    const int64_t offsets = table.address(0) | table.stride | kLine;
    const int64_t alignment = offsets & -offsets, in_last_line = (bytes - 1) % kLine + 1;
    last_ = in_last_line <= alignment ? bytes - in_last_line : bytes - 1;
  }

  [[gnu::always_inline]] void operator()(int64_t index) const {
    const char* row = table_.row(index);
    for (int64_t offset = 0; offset < last_; offset += kLine) __builtin_prefetch(row + offset);
    __builtin_prefetch(row + last_);
  }

 private:
  Table table_;
  int64_t last_;
};

// Rows are prefetched only so far, since the hardware takes over within a long one.
constexpr int64_t kLongestPrefetch = 2048;

// In bytes. The hardware prefetches too little for a loop that reads or writes in order at full
// speed.
constexpr int64_t kInOrderAhead = 2048;

// WebAssembly cannot prefetch. There, a loop that only reads a byte from each line of some valid
// rows overlaps their misses, of which the processor would see few at once between the real work.
#ifdef __wasm__
constexpr bool kPrefetches = false;
#else
constexpr bool kPrefetches = true;
#endif

[[gnu::always_inline]] inline void touch(const char* row, int64_t bytes) {
  for (const volatile char* at = row; at < row + bytes; at += kLine) static_cast<void>(+*at);
}

}  // namespace stw::cpu::simd
