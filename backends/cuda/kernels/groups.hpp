// Groups source rows by their destination row, with a stable radix sort on only as many bits as the
// table's row count needs.
#pragma once

#include <span>

#include "cuda/kernels/indices.hpp"
#include "cuda/kernels/runs.hpp"
#include "cuda/kernels/sort.hpp"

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
  int64_t value_rows = INT64_MAX;         // given only where the members' positions are not needed
  Divisor list = Divisor(indices.count);  // the length of each list
};

// What goes to one table. `rows` bounds the keys, and `width` is that of the values.
struct TableTerms {
  std::vector<Term> terms;
  int64_t rows, width;
};

// The members in the order of their rows, as `Runs` reads them.
struct SortedMembers {
  static constexpr int kRowsAtOnce = 4;  // most runs are short

  __device__ Numbers plain_rows() const {
    return addresses || scales || claims ? Numbers{} : positions;
  }
  __device__ int64_t entry(int64_t member) const { return static_cast<int64_t>(positions[member]); }
  __device__ static int64_t position(int64_t /*member*/, int64_t entry) { return entry; }

  __device__ const char* row(int64_t entry, int64_t outer) const {
    return addresses ? addresses[entry] + outer * table.outer_bytes : table.row(outer, entry);
  }

  template <class Real>
  __device__ Real weight(int64_t position) const {
    return scales ? static_cast<const Real*>(scales)[position] : 1;
  }

  __device__ const Claim* claim(int64_t position) const {
    return claims ? claims + position : nullptr;
  }

  Table table;
  Numbers positions;
  // Indexed by position, over all terms. Each may be null.
  const char** addresses;
  const void* scales;
  Claim* claims;
};

// The runs of the rows that get a member. Their order varies, and changes no result.
struct RunList {
  __device__ Run operator[](int64_t i) const {
    if (runs) return read<Run>(runs + i);
    return {reached && reached[i] < 0 ? -1 : i, i, i + 1};
  }

  Length length;
  Run* runs;
  const int32_t* reached;
};

struct Groups {
  // Checks the indices. All the tables share one sort, in which each has its own range of keys.
  static std::vector<Groups> sort(Stream& stream, std::span<const TableTerms> tables);

  static Groups sort(Stream& stream, const Term& term, int64_t rows, int64_t width) {
    return sort(stream, std::array{TableTerms{{term}, rows, width}}).front();
  }

  // No sort: row i of `values` goes to row i, unless `reached` has -1 there.
  static Groups one_each(const Table& values, int64_t rows, const void* reached = nullptr) {
    return {.members = {.table = values},
            .member_count = rows,
            .runs = {.length = {.most = rows}, .reached = static_cast<const int32_t*>(reached)}};
  }

  SortedMembers members;
  int64_t member_count;
  RunList runs;
  Chunks chunks;
};

}  // namespace stw::cuda
