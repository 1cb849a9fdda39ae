// What the routines of this folder share. They are the inner loops of the kernels: each is compiled
// once for every instruction set, runs on the calling thread, takes rows that are already valid,
// and cannot fail.
#pragma once

#include "contract/backend.h"
#include "contract/dtype.hpp"

namespace stw::cpu::simd {

// What fetching one row costs besides its bytes, in the units of `workers_for`.
constexpr int64_t kRowWork = 32;

// Random misses crowd out the hardware's own prefetching, so loops over narrow rows ask for the
// indices and sources this many places ahead.
constexpr int64_t kStreamAhead = 512;

// Outputs from this size on would not stay in cache for their reader, and are written past it.
constexpr int64_t kStreamingBytes = 24 << 20;

// The entries past its result that a routine may write to a list that it compacts into.
constexpr int64_t kSlack = 16;

// Rows at a fixed distance in bytes.
struct Table {
  const void* data;
  int64_t stride;

  int64_t address(int64_t index) const {
    // It wraps, since rows are prefetched before they are checked.
    return static_cast<int64_t>(reinterpret_cast<uintptr_t>(data) +
                                static_cast<uint64_t>(index) * static_cast<uint64_t>(stride));
  }
  char* row(int64_t index) const {
    return reinterpret_cast<char*>(address(index));  // NOLINT(performance-no-int-to-ptr)
  }
};

// The table whose row numbers are addresses, for rows that come from several arrays.
constexpr Table kAllMemory = {nullptr, 1};

inline Table table_of(const stw_rows& rows, int64_t outer = 0) {
  const int64_t size = size_of(rows.dtype);
  return {static_cast<char*>(rows.data) + outer * rows.outer_stride * size, rows.row_stride * size};
}

}  // namespace stw::cpu::simd
