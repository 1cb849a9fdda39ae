// Groups source rows by their destination row, with a stable radix sort on only as many bits as the
// table's row count needs.
#pragma once

#include <span>

#include "cuda/kernels/indices.hpp"
#include "cuda/kernels/runs.hpp"
#include "cuda/toolkit/radix_sort.hpp"

namespace stw::cuda {

// One list of indices with its rows, as in `stw_row_gradient`.
struct Term {
  // With `own_lists`, the key flattens the outer position and the row.
  __device__ int64_t checked_key(const Faults& faults, int64_t position) const {
    if (sources && sources[position] < 0) return -1;
    const int64_t row = checked_row(faults, indices, position);
    return row < 0 ? -1 : list.split(position).quotient * indices.limit + row;
  }

  __device__ const char* address(int64_t position) const {
    const auto [outer, place] = list.split(position);
    return values.row(outer, sources ? sources[position] : place);
  }

  stw_indices indices;
  Table values;
  const int64_t* sources = nullptr;
  const void* scales = nullptr;
  const int64_t* winners = nullptr;
  Divisor list = Divisor(indices.count);  // the length of each list
};

// The members that go to one row.
struct Run {
  int64_t row;  // -1 for none
  int64_t first, last;
};

// What goes to one table. `rows` bounds the keys, and `width` is that of the values.
struct TableTerms {
  std::vector<Term> terms;
  int64_t rows, width;
};

struct Groups {
  static constexpr bool kFewRuns = false;

  // Checks the indices. All the tables share one sort, in which each has its own range of keys.
  static std::vector<Groups> sort(Stream& stream, std::span<const TableTerms> tables);

  static Groups sort(Stream& stream, const Term& term, int64_t rows, int64_t width) {
    return sort(stream, std::array{TableTerms{{term}, rows, width}}).front();
  }

  // No sort: row i of `values` goes to row i, unless `reached` has -1 there.
  static Groups one_each(const Table& values, int64_t rows, const void* reached = nullptr) {
    return {.table = values,
            .pairs = {{const_cast<void*>(reached), 0}, {}, rows},
            .rows = static_cast<uint64_t>(rows)};
  }

  // The member's row, or at least `rows` if it is dropped.
  __device__ uint64_t key_of(int64_t member) const { return pairs.keys[member] - first_key; }

  // The run that starts at this member, if one does.
  __device__ Run run_from(int64_t first) const {
    const uint64_t key = key_of(first);
    if (key >= rows || (first > 0 && key_of(first - 1) == key)) return {-1, 0, 0};
    // Find the run's end by exponential search.
    const auto inside = [&](int64_t member) {
      return member < pairs.count && key_of(member) == key;
    };
    int64_t member = first;
    int64_t step = 1;
    for (; inside(member + step); step *= 2) member += step;
    while ((step /= 2) > 0) member += inside(member + step) ? step : 0;
    return {static_cast<int64_t>(key), first, member + 1};
  }

  __device__ int64_t entry(int64_t member) const {
    return static_cast<int64_t>(pairs.positions[member]);
  }

  __device__ const char* row_at(int64_t position, int64_t outer) const {
    return addresses ? addresses[position] + outer * table.outer_bytes : table.row(outer, position);
  }

  template <class Real>
  __device__ Member<Real> find(int64_t /*member*/, int64_t position, int64_t outer) const {
    return {row_at(position, outer), scales ? static_cast<const Real*>(scales)[position] : 1,
            position, claims ? claims + position : nullptr};
  }

  __device__ bool within_one_run(int64_t first, int64_t last) const {
    return key_of(first) < rows && key_of(first) == key_of(last - 1);
  }

  Table table;
  Pairs pairs;  // dropped members come last
  uint64_t rows, first_key;
  // Indexed by position, over all terms. Each may be null.
  const char** addresses;
  const void* scales;
  Claim* claims;
};

}  // namespace stw::cuda
