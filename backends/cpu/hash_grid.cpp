// Shares out the work of a hash grid.

#include "cpu/simd/hash_grid.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"

namespace stw::cpu {
namespace {

using simd::kGridBlock;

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

  // Each thread takes one stretch of points through one level after another. The longer the
  // stretch, the more often it finds the level's entries in cache.
  void run_by_points() const {
    const Scratch<float> staging(is_half(args_.dtype) ? simd::kGridStaging : 0, workers_);
    const int64_t blocks = padded_ / kGridBlock;
    parallel(workers_, workers_, [&](int64_t stretch, int64_t worker) {
      for (int64_t level = 0; level < args_.level_count; ++level) {
        run_blocks(level, blocks * stretch / workers_, blocks * (stretch + 1) / workers_,
                   staging.data(worker));
      }
    });
    if (args_.result != STW_GRID_COORDINATES) return;
    for (int64_t axis = 0; axis < args_.dimensions; ++axis) {
      const T* sums = columns_.data(kSums) + axis * padded_;
      T* out = static_cast<T*>(args_.out) + axis;
      for (int64_t i = 0; i < args_.points; ++i) out[i * args_.dimensions] = sums[i];
    }
  }

  // Levels share no entry, so each is a task that adds in the order of the points. Sums start at
  // -0, and no addend is -0, so an entry that still holds it was not reached. That saves a mark for
  // each corner, which would be a second miss of the cache.
  void run_by_levels() const {
    parallel(args_.level_count, workers_, [&](int64_t index, int64_t) {
      const stw_grid_level& level = args_.levels[index];
      T* sums = static_cast<T*>(args_.out) + level.first_entry * args_.features;
      std::fill_n(sums, level.entries * args_.features, T{-0.0});
      run_blocks(index, 0, padded_ / kGridBlock, nullptr);
      simd::finish_grid_level(args_, index);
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

  void run_blocks(int64_t level, int64_t first, int64_t last, float* staging) const {
    for (int64_t point = first * kGridBlock; point < last * kGridBlock; point += kGridBlock) {
      simd::run_grid_block({.args = &args_,
                            .level = level,
                            .first = point,
                            .count = std::min(kGridBlock, args_.points - point),
                            .column_stride = padded_,
                            .coordinates = columns_.data(kCoordinates) + point,
                            .direction = columns_.data(kDirection) + point,
                            .sums = columns_.data(kSums) + point,
                            .staging = staging});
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
