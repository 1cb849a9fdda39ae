// Scatters in which the last write wins.

#include "cuda/kernels/fill.hpp"
#include "cuda/kernels/move.hpp"
#include "cuda/kernels/scatter.hpp"

namespace stw::cuda {
namespace {

using Winner = unsigned long long;  // a position from 1, or 0

// Writes each row of the result once: from the last source row for it, or else from its initial
// value.
struct ByWinner {
  __device__ int64_t entry(int64_t outer, int64_t row) const {
    return winners ? static_cast<int64_t>(winners[outer * list_rows + row]) - 1 : -1;
  }

  __device__ Move find(int64_t outer, int64_t row, int64_t winner) const {
    if (winner >= 0) return {source.row(outer, winner - outer * list_length), out.row(outer, row)};
    if (start == STW_START_IN_PLACE) return {};
    return {start == STW_START_FROM_COPY ? initial.row(outer, row) : nullptr, out.row(outer, row)};
  }

  Table source, initial, out;
  stw_scatter_start start;
  const Winner* winners;
  int64_t list_rows, list_length;  // 0 unless `own_lists` is set
};

struct ByLastOfRun {
  __device__ int64_t entry(int64_t /*outer*/, int64_t number) const {
    return number < runs.length.get() ? members.entry(runs[number].last - 1) : -1;
  }

  __device__ Move find(int64_t outer, int64_t number, int64_t position) const {
    if (position < 0) return {};
    return {members.row(position, outer), out.row(outer, runs[number].row)};
  }

  SortedMembers members;
  RunList runs;
  Table out;
};

void move_by_winners(Stream& stream, const stw_scatter_args& args, const Winner* winners) {
  const ByWinner route = {Table(args.source),
                          Table(args.initial),
                          Table(args.out),
                          args.start,
                          winners,
                          args.own_lists ? args.indices.limit : 0,
                          args.own_lists ? args.indices.count / args.outer : 0};
  move_rows(stream, route, {args.outer, args.indices.limit, args.width, args.out.dtype, 0},
            {route.out, route.initial, winners ? route.source : Table()});
}

const Winner* find_winners(Stream& stream, const Scatter& scatter) {
  Winner* winners = stream.scratch<Winner>(scatter.rows);
  set_bytes(stream, winners, 0, scatter.rows * int64_t{sizeof(Winner)});
  const Term term = scatter.term;
  const Faults faults = stream.faults();
  for_each(stream, term.indices.count, [=] __device__(int64_t position) {
    const int64_t key = term.checked_key(faults, position);
    if (key >= 0) atomicMax(winners + key, static_cast<Winner>(position) + 1);
  });
  return winners;
}

}  // namespace

void start_result(Stream& stream, const stw_scatter_args& args) {
  if (args.start == STW_START_FROM_COPY) return move_by_winners(stream, args, nullptr);
  if (args.start == STW_START_IN_PLACE) return;
  set_bytes(stream, args.out.data, 0,
            args.outer * args.indices.limit * args.width * size_of(args.out.dtype));
}

void write_rows(Stream& stream, const stw_scatter_args& args) {
  // With more rows than this for each index, sorting the indices costs less than an array of
  // winners.
  constexpr int64_t kMaxRowsPerIndex = 16;
  const Scatter scatter(args);
  if (scatter.rows <= kMaxRowsPerIndex * args.indices.count) {
    return move_by_winners(stream, args, find_winners(stream, scatter));
  }
  const Groups groups = Groups::sort(stream, scatter.term, scatter.rows, args.width);
  start_result(stream, args);
  move_rows(stream, ByLastOfRun{groups.members, groups.runs, scatter.out},
            {scatter.outer, groups.runs.length.most, args.width, args.out.dtype, 0},
            {scatter.out, groups.members.table});
}

}  // namespace stw::cuda
