// How runs of rows are cut for threads: long ones into chunks, and any into slices.
#pragma once

#include "cuda/kernels/packs.hpp"

namespace stw::cuda {

// The members that go to one row.
struct alignas(kWidestAccess) Run {
  int64_t row;  // -1 for none
  int64_t first, last;
  int64_t first_chunk;  // of a long run
};

// A list on the device of the chunks of all long runs. Its order varies, and changes no result.
struct Chunks {
  struct alignas(kWidestAccess) Chunk {
    int64_t first, last;
    int64_t row;     // of its run
    int64_t in_run;  // in a run's first chunk, how many it has; otherwise 0
  };

  Chunks() = default;
  // For runs of at most `longest` members. `count` must be 0 by the time of the first `reserve`.
  template <class Queue>
  Chunks(Queue& queue, int64_t members, int64_t longest, int64_t longest_short, Count* count)
      : longest_short(longest_short),
        // A quarter of the root of the members: a row takes longer to add than a chunk's total.
        shift(std::max<int64_t>(std::bit_width(static_cast<uint64_t>(members)) / 2 - 2, 7)),
        most(longest > longest_short ? members / (longest_short + 1) + (members >> shift) : 0),
        list(most > 0 ? queue.template scratch<Chunk>(most) : nullptr),
        count(count) {}

  Length length() const { return {count, most}; }

  __device__ bool is_long(const Run& run) const { return run.last - run.first > longest_short; }

  __device__ int64_t count_in(const Run& run) const {
    return ((run.last - run.first - 1) >> shift) + 1;
  }

  // Takes places for a long run's chunks, and gives the first.
  __device__ int64_t reserve(const Run& run) const {
    return static_cast<int64_t>(atomicAdd(count, static_cast<Count>(count_in(run))));
  }

  // One thread's part of writing them there.
  __device__ void fill(const Run& run, int64_t thread, int64_t threads) const {
    for (int64_t i = thread; i < count_in(run); i += threads) {
      const int64_t first = run.first + (i << shift);
      write(list + run.first_chunk + i,
            Chunk{first, std::min(first + (int64_t{1} << shift), run.last), run.row,
                  i == 0 ? count_in(run) : 0});
    }
  }

  int64_t longest_short = INT64_MAX, shift = 0, most = 0;
  Chunk* list = nullptr;
  Count* count = nullptr;
};

// The threads of a warp that share some lanes of one run: each of `ways` takes a slice of it. Those
// of a way lie side by side, to read adjacent bytes.
class Ways {
 public:
  static constexpr int64_t kWidestSide = 8;

  struct Place {
    int64_t run, lane;
    int way;
    bool has_lane;  // otherwise it only fills up the side, and repeats the last lane
    bool leads;     // whether it is the one to write the total
  };

  Ways(int64_t lanes, int64_t ways)
      : lanes_(lanes),
        way_bits_(std::countr_zero(static_cast<uint64_t>(ways))),
        side_bits_(std::countr_zero(std::bit_ceil(
            static_cast<uint64_t>(ways == 1 ? 1 : std::min({lanes, kWarp / ways, kWidestSide}))))),
        sides_(divide_up(lanes, int64_t{1} << side_bits_)) {}

  STW_PORTABLE int64_t threads_per_run() const { return sides_.value() << way_bits_ << side_bits_; }

  __device__ Place place_of(int64_t item) const {
    const auto [run, side] = sides_.split(item >> way_bits_ >> side_bits_);
    const int64_t lane = (side << side_bits_) + (item & ((1 << side_bits_) - 1));
    const auto way = static_cast<int>(item >> side_bits_ & ((1 << way_bits_) - 1));
    return {run, std::min(lane, lanes_ - 1), way, lane < lanes_, way == 0 && lane < lanes_};
  }

  // Narrows [first, last) to the slice of a way.
  __device__ void slice(int way, int64_t& first, int64_t& last) const {
    const int64_t length = ((last - first - 1) >> way_bits_) + 1;
    first += way * length;
    last = std::min(first + length, last);
  }

  __device__ int count() const { return 1 << way_bits_; }

  // Gives all the ways the value of the first.
  __device__ int64_t from_first(int64_t value, int way) const {
    const int size = 1 << way_bits_ << side_bits_;
    if (way != 0) value = 0;
    for (int distance = 1 << side_bits_; distance < size; distance *= 2)
      value += __shfl_xor_sync(mask_of_team(size), value, distance);
    return value;
  }

  // Leaves the total of all slices with the first way.
  template <class Total>
  __device__ void merge(Total& total, stw_reduce reduction) const {
    const int size = 1 << way_bits_ << side_bits_;
    for (int distance = 1 << side_bits_; distance < size; distance *= 2) {
      auto words = reinterpreted<Pack<uint32_t, sizeof(Total) / 4>>(total);
      unrolled<sizeof(Total) / 4>(
          [&](int i) { words[i] = __shfl_xor_sync(mask_of_team(size), words[i], distance); });
      total.merge(reduction, reinterpreted<Total>(words));
    }
  }

 private:
  int64_t lanes_;
  int way_bits_, side_bits_;
  Divisor sides_;
};

}  // namespace stw::cuda
