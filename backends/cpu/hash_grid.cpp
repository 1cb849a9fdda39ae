// Shares out the work of a hash grid.

#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/routines.hpp"

namespace stw::cpu {
namespace {

using simd::kGridBlock;

// A stretch of points goes through one level after another. The longer it is, the more often it
// finds the level's entries in cache; up to this length, so does a line of each point's codes.
constexpr int64_t kMostStretchBlocks = 8192 / kGridBlock;
constexpr int64_t kWorkPerCorner = 16;

template <class T>
class Grid {
 public:
  explicit Grid(const stw_hash_grid_args& args)
      : args_(args),
        padded_(round_up(args.points, kGridBlock)),
        workers_(workers_for((args.points * args.level_count << args.dimensions) * kWorkPerCorner)),
        columns_(padded_ * args.dimensions, 3) {
    to_columns(args.coordinates, columns_.data(kCoordinates));
    if (args.direction) to_columns(args.direction, columns_.data(kDirection));
  }

  void run_by_points() const {
    const Scratch<float> staging(is_half(args_.dtype) ? simd::kGridStaging : 0, workers_);
    const int64_t blocks = padded_ / kGridBlock;
    const int64_t stretches = round_up(divide_up(blocks, kMostStretchBlocks), workers_);
    parallel(stretches, workers_, [&](int64_t stretch, int64_t worker) {
      for (int64_t level = 0; level < args_.level_count; ++level) {
        run_blocks(level, blocks * stretch / stretches, blocks * (stretch + 1) / stretches,
                   staging.data(worker), nullptr);
      }
    });
    if (args_.result != STW_GRID_COORDINATES) return;
    for (int64_t axis = 0; axis < args_.dimensions; ++axis) {
      const T* sums = columns_.data(kSums) + axis * padded_;
      T* out = static_cast<T*>(args_.out) + axis;
      for (int64_t i = 0; i < args_.points; ++i) out[i * args_.dimensions] = sums[i];
    }
  }

  // Levels share no entry, so each is a task that adds in the order of the points.
  void run_by_levels() const {
    const Scratch<uint8_t> reached(args_.levels[args_.level_count - 1].entries, workers_);
    parallel(args_.level_count, workers_, [&](int64_t index, int64_t worker) {
      const int64_t first = args_.levels[index].first_entry;
      const int64_t entries = args_.levels[index].entries;
      uint8_t* marks = reached.data(worker);
      std::fill_n(static_cast<T*>(args_.out) + first * args_.features, entries * args_.features, 0);
      std::fill_n(marks, entries, 0);
      run_blocks(index, 0, padded_ / kGridBlock, nullptr, marks);
      int32_t* rows = args_.rows + first;
      for (int32_t i = 0; i < entries; ++i)
        rows[i] = (static_cast<int32_t>(first) + i) | (marks[i] - 1);
    });
  }

 private:
  enum : uint8_t { kCoordinates, kDirection, kSums };

  void to_columns(const void* rows, T* columns) const {
    for (int64_t axis = 0; axis < args_.dimensions; ++axis, columns += padded_) {
      const T* from = static_cast<const T*>(rows) + axis;
      for (int64_t i = 0; i < args_.points; ++i) columns[i] = from[i * args_.dimensions];
      std::fill(columns + args_.points, columns + padded_, 0);
    }
  }

  void run_blocks(int64_t level, int64_t first, int64_t last, float* staging,
                  uint8_t* reached) const {
    for (int64_t point = first * kGridBlock; point < last * kGridBlock; point += kGridBlock) {
      simd::run_grid_block({.args = &args_,
                            .level = level,
                            .first = point,
                            .count = std::min(kGridBlock, args_.points - point),
                            .column_stride = padded_,
                            .coordinates = columns_.data(kCoordinates) + point,
                            .direction = columns_.data(kDirection) + point,
                            .sums = columns_.data(kSums) + point,
                            .staging = staging,
                            .reached = reached});
    }
  }

  const stw_hash_grid_args& args_;
  int64_t padded_, workers_;
  Scratch<T> columns_;
};

}  // namespace

void run(const stw_hash_grid_args& args) {
  const auto run_on = [&](const auto& grid) {
    args.result == STW_GRID_TABLE ? grid.run_by_levels() : grid.run_by_points();
  };
  args.dtype == STW_F64 ? run_on(Grid<double>(args)) : run_on(Grid<float>(args));
}

}  // namespace stw::cpu
