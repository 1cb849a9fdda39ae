// Reduces runs of rows: the step that bags, segments, scatters and optimizers share.
//
// A thread walks a run in order, for its own columns. Where runs are few, several threads take a
// slice each. So that a hot id cannot hold them for long, a long run is cut into chunks, which are
// reduced side by side and then merged. All cuts follow from the indices and the shapes, so the
// bits are the same on every run and every GPU.
//
// `Members` has a `table`, and says of a member its `entry`, which is a load. From the entry follow
// its `row`, null if it is dropped, and its `position`; and from that its `weight` and its `claim`.
// Where it has neither, and its entries are simply numbers of rows, `plain_rows` gives those.
#pragma once

#include "cuda/kernels/numbers.hpp"
#include "cuda/kernels/run_cuts.hpp"
#include "cuda/kernels/totals.hpp"

namespace stw::cuda {

// For the gradient of a min or max: only the elements of a row whose winner is `position` count.
struct Claim {
  const int64_t* winners;
  int64_t position;
};

// Stands for a member that is dropped, in a narrow list of rows.
constexpr uint32_t kNoRow = UINT32_MAX;

template <class Format, class Total, class Members>
struct Runs {
  // These fit in 64 registers, and most of them wait for memory.
  static constexpr bool kLean =
      std::is_same_v<Total, Sum<Format>> &&
      (std::is_same_v<Format, Adjacent<float, 2>> || std::is_same_v<Format, Adjacent<float, 4>>);

  // Adds the run's members. A long one's must have been merged.
  __device__ void reduce(Total& total, const Run& run, const Lane& lane) const {
    if (!chunks.is_long(run)) return add_rows(total, run.first, run.last, lane);
    total.merge(reduction, total_of_chunk(run.first_chunk, lane.number));
  }

  // All the ways must call it, and the first gets the total.
  __device__ Total reduce_together(int64_t first, int64_t last, const Lane& lane, const Ways& ways,
                                   int way) const {
    ways.slice(way, first, last);
    Total total = {};
    add_rows(total, first, last, lane);
    ways.merge(total, reduction);
    return total;
  }

  __device__ Total& total_of_chunk(int64_t chunk, int64_t lane) const {
    return chunk_totals[chunk * lanes.count() + lane];
  }

  // In stages, so that the loads of each stage are in flight together.
  __device__ void add_rows(Total& total, int64_t first, int64_t last, const Lane& lane) const {
    using Real = typename Format::Real;
    constexpr int kRows = 4;
    if constexpr (kLean) {
      if (const Numbers rows = members.plain_rows(); rows.narrow())
        return add_plain_rows(total, rows.narrow() + first * rows.step, rows.step, last - first,
                              lane);
    }
    for (; first < last; first += kRows) {
      const auto count = static_cast<int>(std::min<int64_t>(last - first, kRows));
      int64_t entries[kRows];
      bool present[kRows];
      Real weights[kRows] = {};
      typename Format::Fetched fetched[kRows] = {};
      unrolled<kRows>([&](int i) { entries[i] = i < count ? members.entry(first + i) : 0; });
      unrolled<kRows>([&](int i) {
        const char* row = i < count ? members.row(entries[i], lane.outer) : nullptr;
        present[i] = row != nullptr;
        if (!row) return;
        fetched[i] = Format::fetch(members.table, row, lane.column);
        weights[i] = members.template weight<Real>(members.position(first + i, entries[i]));
      });
      unrolled<kRows>([&](int i) {
        if (!present[i]) return;
        const int64_t position = members.position(first + i, entries[i]);
        total.add(reduction, weighed(fetched[i], weights[i], members.claim(position), lane),
                  position);
      });
    }
  }

  Members members;
  Lanes<Format> lanes;
  stw_reduce reduction;
  Chunks chunks;
  Total* chunk_totals;  // [chunks, lanes]

 private:
  // The same in far fewer instructions, for the sums that most calls ask for.
  __device__ void add_plain_rows(Total& total, const uint32_t* rows, int step, int64_t count,
                                 const Lane& lane) const {
    constexpr int kRows = Members::kRowsAtOnce;
    const char* top = members.table.at(lane.outer, 0, lane.column);
    for (; count > 0; count -= kRows, rows += kRows * step) {
      const auto here = static_cast<int>(std::min<int64_t>(count, kRows));
      uint32_t numbers[kRows];
      Values<Format> values[kRows] = {};
      int present = 0;
      unrolled<kRows>(
          [&](int i) { numbers[i] = i < here ? read<uint32_t>(rows + i * step) : kNoRow; });
      unrolled<kRows>([&](int i) {
        if (numbers[i] == kNoRow) return;
        values[i] = read<Values<Format>>(top + numbers[i] * members.table.row_bytes);
        ++present;
      });
      unrolled<kRows>([&](int i) { total.merge(reduction, {values[i], i == 0 ? present : 0}); });
    }
  }

  __device__ Values<Format> weighed(const typename Format::Fetched& fetched,
                                    typename Format::Real weight, const Claim* claim,
                                    const Lane& lane) const {
    Values<Format> values = Format::widen(members.table, fetched);
    unrolled<Format::kColumns>([&](int i) { values[i] = times(values[i], weight); });
    if (!claim || !claim->winners) return values;
    unrolled<Format::kColumns>([&](int i) {
      if (claim->winners[lane.column + i] != claim->position) values[i] = 0;
    });
    return values;
  }
};

template <class Format, class Total, class Members, class Queue>
void reduce_chunks(Queue& queue, const Runs<Format, Total, Members>& runs, const Ways& ways) {
  for_each_listed<Runs<Format, Total, Members>::kLean>(
      queue, runs.chunks.length(), ways.threads_per_run(), [=] __device__(int64_t item) {
        const Ways::Place place = ways.place_of(item);
        const Chunks::Chunk& chunk = runs.chunks.list[place.run];
        const Total total =
            runs.reduce_together(chunk.first, chunk.last, runs.lanes[place.lane], ways, place.way);
        if (place.leads) runs.total_of_chunk(place.run, place.lane) = total;
      });
}

template <class Format, class Total, class Members, class Queue, class Finish>
void merge_chunks(Queue& queue, const Runs<Format, Total, Members>& runs, const Ways& ways,
                  const Finish& finish) {
  for_each_listed(queue, runs.chunks.length(), ways.threads_per_run(),
                  [=] __device__(int64_t item) {
                    const Ways::Place place = ways.place_of(item);
                    const Chunks::Chunk& chunk = runs.chunks.list[place.run];
                    if (chunk.in_run == 0) return;
                    int64_t first = place.run, last = first + chunk.in_run;
                    ways.slice(place.way, first, last);
                    Total total = {};
                    for (; place.has_lane && first < last; ++first)
                      total.merge(runs.reduction, runs.total_of_chunk(first, place.lane));
                    ways.merge(total, runs.reduction);
                    if (place.leads) finish(place.run, chunk.row, place.lane, total);
                  });
}

// Reduces the chunks, which must have been listed, and then calls `finish(first_chunk, row, lane,
// total)` for each long run.
template <class Format, class Total, class Members, class Queue, class Finish>
void reduce_long_runs(Queue& queue, const Runs<Format, Total, Members>& runs,
                      const Finish& finish) {
  constexpr uint64_t kSide = 4;
  const int64_t lanes = runs.lanes.count();
  const uint64_t side = std::bit_ceil(std::min<uint64_t>(lanes, kSide));
  const Ways ways(lanes, kWarp / static_cast<int64_t>(side));
  reduce_chunks(queue, runs, ways);
  merge_chunks(queue, runs, ways, finish);
}

// Leaves a long run's total in the place of its first chunk's, where `Runs::reduce` looks.
template <class Total>
struct KeepTotal {
  __device__ void operator()(int64_t chunk, int64_t /*row*/, int64_t lane,
                             const Total& total) const {
    totals[chunk * lanes + lane] = total;
  }

  Total* totals;
  int64_t lanes;
};

template <class Format, class Total, class Members, class Queue>
void merge_long_runs(Queue& queue, Runs<Format, Total, Members>& runs) {
  if (runs.chunks.most == 0) return;
  runs.chunk_totals = queue.template scratch<Total>(runs.chunks.most * runs.lanes.count());
  reduce_long_runs(queue, runs, KeepTotal<Total>{runs.chunk_totals, runs.lanes.count()});
}

}  // namespace stw::cuda
