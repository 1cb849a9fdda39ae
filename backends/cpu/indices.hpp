// Checks indices and offsets, and turns them into row numbers from 0.
#pragma once

#include "cpu/host.hpp"
#include "cpu/numbers.hpp"

namespace stw::cpu {

// Indices are checked a block at a time, just before use, so that memory delivers them once.
constexpr int64_t kIndexBlock = 1024;

struct Resolved {
  const int64_t* rows;  // -1 where one is dropped
  bool any_dropped;
};

// The rows of `count` indices from `first`: in place if they already are rows, or else in `buffer`.
Resolved resolve(const stw_indices& indices, int64_t first, int64_t count, int64_t* buffer);

// The indices themselves, if those in [0, limit) are rows as they stand; otherwise null. A loop
// that compares each with the limit can then do without `resolve` until one fails, and reading them
// overlaps with its work.
inline const int64_t* unchecked_rows(const stw_indices& indices) {
  const bool plain = indices.dtype == STW_I64 && indices.rule.base == 0 && indices.rule.skip < 0;
  return plain ? static_cast<const int64_t*>(indices.data) : nullptr;
}

// How many of `count` members come before the trailing ones that have no source. Those lie past the
// last bag, and their indices may hold anything.
inline int64_t members_with_source(const int64_t* sources, int64_t count) {
  while (sources && count > 0 && sources[count - 1] < 0) --count;
  return count;
}

// Checks the first `count` indices.
void check(const stw_indices& indices, int64_t count);

// Calls `visit(outer, list, worker)` on each of `outer` equal parts of the indices.
template <class Visit>
void for_each_list(const stw_indices& indices, int64_t outer, int64_t workers, const Visit& visit) {
  parallel_ranges(outer, workers, [&](int64_t place, int64_t last, int64_t worker) {
    stw_indices list = indices;
    list.count /= outer;
    try {
      for (; place < last; ++place) {
        list.data = advance(indices.data, indices.dtype, place * list.count);
        visit(place, list, worker);
      }
    } catch (Failure& failure) {
      failure.fault.position += place * list.count;
      throw;
    }
  });
}

[[noreturn, gnu::cold]] void fail_index(const stw_indices& indices, int64_t position,
                                        stw_fault_kind kind = STW_FAULT_RANGE);

// Writes where each segment starts, and then where the last one ends. Returns the greatest length.
int64_t resolve(const stw_segments& segments, int64_t* bounds);

}  // namespace stw::cpu
