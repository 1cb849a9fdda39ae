// Cuts rows of any width into tiles, and hands each to its routine.

#include "cpu/simd/pool.hpp"

#include <algorithm>
#include <atomic>

#include "contract/rounding.hpp"
#include "cpu/simd/prefetch.hpp"
#include "cpu/simd/tiles.hpp"

namespace stw::cpu::simd {
namespace {

// A row of several tiles is finished for about so many members at a time. Fewer would leave little
// to prefetch within a tile, and with more the lines that tiles share would be gone from the cache.
constexpr int64_t kMembersAtOnce = 256;

// A routine only reads, so the processor gets far enough ahead by itself in the second-level cache.
int64_t members_ahead(const Runs& runs, int64_t tile_bytes) {
  return runs.table_bytes > kSecondLevelBytes ? rows_ahead(tile_bytes, runs.table_bytes) : 0;
}

// The end of the runs from `first` that have about `members` members together. There is at least
// one.
int64_t end_of_group(const Runs& runs, int64_t first, int64_t members) {
  int64_t last = first + 1;
  while (last < runs.count && runs.bounds[last + 1] - runs.bounds[first] <= members) ++last;
  return last;
}

class Tiling {
 public:
  Tiling(const Runs& runs, const TileRoutines& routines)
      : runs_(runs),
        routines_(routines),
        halved_(runs.bits == 4 ? 1 : 0),
        cells_(runs.width >> halved_),
        cell_bytes_(runs.bits != 0 ? 1 : size_of(runs.dtype)),
        out_size_(size_of(runs.rounds ? runs.dtype : runs.compute_type())),
        ahead_(members_ahead(
            runs, std::min(cells_, routines.max_vectors * routines.lanes) * cell_bytes_)) {
    static constexpr float kFloatOne = 1;
    static constexpr double kDoubleOne = 1;
    const auto by_member = [&](const void* list, int64_t size, int64_t ahead = 0) {
      return Table{list, size}.row(ahead - runs.first_member);
    };
    const int64_t real_size = size_of(runs.compute_type());
    const void* one = real_size == 4 ? static_cast<const void*>(&kFloatOne) : &kDoubleOne;
    const bool fetches = kPrefetches && ahead_ > 0;
    job_.rows = reinterpret_cast<const int64_t*>(by_member(runs.rows, 8));
    job_.rows_ahead = reinterpret_cast<const int64_t*>(by_member(runs.rows, 8, ahead_));
    job_.weights = runs.weights ? by_member(runs.weights, real_size) : one;
    job_.weight_mask = runs.weights ? -1 : 0;
    job_.fetch_until = fetches ? runs.first_member + runs.member_count - ahead_ : 0;
    job_.limit = runs.limit;
    job_.from_out = runs.from_out;
    job_.store = runs.rounds      ? Store::kAsHalves
                 : runs.streaming ? Store::kStreaming
                                  : Store::kPlain;
    job_.runs = &runs;
    is_simple_ = !runs.weights && !runs.streaming && !runs.from_out;
  }

  bool reduce() {
    const int64_t max_cells = routines_.max_vectors * routines_.lanes;
    const bool touches = !kPrefetches && runs_.table_bytes > kSecondLevelBytes;
    if (cells_ <= max_cells && !touches)
      return reduce_tile(routines_.find(cells_, is_simple_), 0, runs_.count, 0, cells_);

    // Tiles of equal size, for a few runs at a time, while memory still has their pages open.
    const int64_t even = divide_up(cells_, divide_up(cells_, max_cells));
    const int64_t each = std::min(round_up(even, routines_.lanes), cells_);
    const int64_t rest = (cells_ - 1) % each + 1;
    const TileRoutine whole = routines_.find(each, is_simple_);
    const TileRoutine last = routines_.find(rest, is_simple_);
    bool took_all = true;
    for (int64_t run = 0, end = 0; run < runs_.count; run = end) {
      end = end_of_group(runs_, run, touches ? ahead_ : kMembersAtOnce);
      if (touches) touch_rows(run, end);
      for (int64_t cell = 0; cell < cells_ - rest; cell += each)
        took_all &= reduce_tile(whole, run, end, cell, each);
      took_all &= reduce_tile(last, run, end, cells_ - rest, rest);
    }
    return took_all;
  }

 private:
  bool reduce_tile(TileRoutine routine, int64_t run, int64_t end, int64_t cell, int64_t cells) {
    const Table out = {runs_.out, runs_.out_stride * out_size_};
    job_.first_bound = runs_.bounds + run;
    job_.last_bound = runs_.bounds + end;
    job_.first_cell = cell;
    job_.cells = cells;
    job_.from = {runs_.from.row(0) + cell * cell_bytes_, runs_.from.stride};
    job_.out = {out.row(run) + (cell << halved_) * out_size_, out.stride};
    job_.trailer = cells_ + (runs_.later_columns >> halved_) - cell;
    const int64_t end_byte = runs_.bits != 0 ? job_.trailer + runs_.bits : cells * cell_bytes_;
    // Narrow rows from memory take the longer way all the same, which prefetches their ids too.
    const bool in_whole_lines = runs_.bits == 0 &&
                                (end_byte > kLine || runs_.table_bytes <= kLastLevelBytes) &&
                                (job_.from.address(0) | job_.from.stride) % kLine == 0;
    job_.last_byte = in_whole_lines ? 0 : end_byte - 1;
    return routine(job_);
  }

  void touch_rows(int64_t run, int64_t end) const {
    for (int64_t member = runs_.bounds[run]; member < runs_.bounds[end]; ++member) {
      const int64_t row = job_.rows[member];
      if (static_cast<uint64_t>(row) < runs_.limit)
        touch(runs_.from.row(row), cells_ * cell_bytes_);
    }
  }

  const Runs& runs_;
  const TileRoutines& routines_;
  int halved_;  // 1 if a cell holds two columns
  int64_t cells_, cell_bytes_, out_size_;
  int64_t ahead_;
  bool is_simple_;
  TileJob job_;
};

}  // namespace

bool pool_runs(const Runs& runs) {
  if (runs.width == 0 || runs.count == 0) return runs.count == 0;
  if (runs.reduce >= STW_REDUCE_MIN) return Tiling(runs, extreme_routines(runs)).reduce();
  const TileRoutines routines = sum_routines(runs);
  if (runs.is_plain_sum()) {
    const bool took_all = Tiling(runs, routines).reduce();
    // Streaming stores are ordered by nothing less.
    if (runs.streaming) std::atomic_thread_fence(std::memory_order_seq_cst);
    return took_all;
  }
  // A few at a time, so that their sums are still in the nearest cache.
  constexpr int64_t kColumnsAtOnce = 2048;
  const int64_t at_once = divide_up(kColumnsAtOnce, std::max<int64_t>(runs.width, 8));
  bool took_all = true;
  for (int64_t first = 0; first < runs.count; first += at_once) {
    const Runs some = runs.part(first, std::min(at_once, runs.count - first));
    const bool took_these = Tiling(some, routines).reduce();
    finish_sums(some, took_these);
    took_all &= took_these;
  }
  return took_all;
}

}  // namespace stw::cpu::simd
