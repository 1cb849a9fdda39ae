// Reduces runs of rows: the step that bags, segments, scatters and optimizers share.
//
// A thread walks a run in order, for its own columns. So that a hot id cannot hold one thread for
// long, the list of members is cut into blocks of 64, those into blocks of 32 blocks, and so on.
// Each block that lies within one run is reduced beforehand, and the walk takes its total in one
// step. The cuts depend on the indices alone, so the bits are the same on every run and every GPU.
//
// `Members` has a `table`, and three functions: `entry(member)` loads a member's index,
// `find(member, entry, outer)` gives the Member, and `within_one_run(first, last)` says whether a
// block lies within one run.
#pragma once

#include "cuda/kernels/totals.hpp"

namespace stw::cuda {

// For the gradient of a min or max: only the elements of a row whose winner is `position` count.
struct Claim {
  const int64_t* winners;
  int64_t position;
};

template <class Real>
struct Member {
  const char* row;  // null if it is dropped
  Real weight;
  int64_t position;
  const Claim* claim;
};

// The totals of blocks, by level.
struct Blocks {
  static constexpr int kMaxLevels = 7;
  static constexpr int64_t kMinWorthALevel = 128;

  // A block of that level has 2 to this power members.
  STW_PORTABLE static int shift_of(int64_t level) { return static_cast<int>(6 + 5 * level); }

  void* totals[kMaxLevels] = {};
  int64_t levels = 0;
};

template <class Format, class Total, class Members>
struct Runs {
  // Adds members [first, last), which must lie within one run.
  __device__ void reduce(Total& total, int64_t first, int64_t last, const Lane& lane) const {
    while (first < last) {
      int64_t level = -1;
      while (level + 1 < blocks.levels && starts_block(first, last, level + 1)) ++level;
      const int64_t next = level + 1 < blocks.levels ? (first | (span(level + 1) - 1)) + 1 : last;
      const int64_t stop = next < last ? next : last;
      if (level < 0) {
        for (; first + kRowsAtOnce <= stop; first += kRowsAtOnce)
          add_rows<kRowsAtOnce>(total, first, lane);
        for (; first < stop; ++first) add_rows<1>(total, first, lane);
      } else {
        const int shift = Blocks::shift_of(level);
        const auto* totals = static_cast<const Total*>(blocks.totals[level]) + lane.number;
        for (int64_t block = first >> shift; block < stop >> shift; ++block) {
          total.merge(reduction, totals[block * lanes.count()]);
        }
        first = stop >> shift << shift;
      }
    }
  }

  Members members;
  Lanes<Format> lanes;
  stw_reduce reduction;
  Blocks blocks;

 private:
  // A batch of bags has too few threads to hide latency, so each keeps more loads in flight.
  static constexpr int kRowsAtOnce =
      Members::kFewRuns && Format::kColumns == 4 && std::is_same_v<Total, Sum<Format>> ? 8 : 4;

  __device__ static int64_t span(int64_t level) { return int64_t{1} << Blocks::shift_of(level); }

  __device__ static bool starts_block(int64_t first, int64_t last, int64_t level) {
    return (first & (span(level) - 1)) == 0 && last - first >= span(level);
  }

  // In stages, so that the loads of each stage are in flight together.
  template <int kRows>
  __device__ void add_rows(Total& total, int64_t first, const Lane& lane) const {
    using Real = typename Format::Real;
    int64_t entries[kRows];
    Member<Real> found[kRows];
    typename Format::Fetched fetched[kRows] = {};
    unrolled<kRows>([&](int i) { entries[i] = members.entry(first + i); });
    unrolled<kRows>(
        [&](int i) { found[i] = members.template find<Real>(first + i, entries[i], lane.outer); });
    unrolled<kRows>([&](int i) {
      if (found[i].row) fetched[i] = Format::fetch(members.table, found[i].row, lane.column);
    });
    unrolled<kRows>([&](int i) {
      if (found[i].row)
        total.add(reduction, weighed(found[i], fetched[i], lane), found[i].position);
    });
  }

  __device__ Values<Format> weighed(const Member<typename Format::Real>& member,
                                    const typename Format::Fetched& fetched,
                                    const Lane& lane) const {
    Values<Format> values = Format::widen(members.table, fetched);
    unrolled<Format::kColumns>([&](int i) { values[i] = times(values[i], member.weight); });
    if (!member.claim || !member.claim->winners) return values;
    unrolled<Format::kColumns>([&](int i) {
      if (member.claim->winners[lane.column + i] != member.claim->position) values[i] = 0;
    });
    return values;
  }
};

// Fills in the blocks, for `count` members in runs of at most `longest`.
template <class Format, class Total, class Members, class Queue>
void reduce_blocks(Queue& queue, Runs<Format, Total, Members>& runs, int64_t count,
                   int64_t longest) {
  for (int64_t steps = longest; steps > Blocks::kMinWorthALevel;) {
    const int shift = Blocks::shift_of(runs.blocks.levels);
    const int64_t items = (count >> shift) * runs.lanes.count();
    Total* totals = queue.template scratch<Total>(items);
    for_each(queue, items, [=] __device__(int64_t item) {
      const auto [block, lane] = runs.lanes.split(item);
      if (!runs.members.within_one_run(block << shift, (block + 1) << shift)) return;
      Total total = {};
      runs.reduce(total, block << shift, (block + 1) << shift, lane);
      totals[item] = total;
    });
    runs.blocks.totals[runs.blocks.levels++] = totals;
    steps = longest >> shift;
  }
}

}  // namespace stw::cuda
