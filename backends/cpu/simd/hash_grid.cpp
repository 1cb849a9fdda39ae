// One level of a hash grid, for a block of points.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/hash_grid.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/conversions.hpp"
#include "cpu/simd/corners-inl.hpp"
#include "cpu/simd/hash_grid.hpp"
#include "cpu/simd/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// Up to this size, prefetching a level's entries costs more than it saves.
constexpr int64_t kCachedLevelBytes = 512 << 10;

// Asking for a whole block's entries at once overflows the queue of misses.
constexpr int64_t kPointsAhead = 12;

// The loops with a feature in each lane. `table` and `codes` start at the level and the block. They
// prefetch the entries `ahead` points on, unless that is past the block.
template <class T, int64_t kFeatures>
struct Features {
  static constexpr hn::CappedTag<T, kFeatures> d{};
  static constexpr int64_t kStep = lanes_of(d);

  // Corners go in pairs, which halves the chain of additions.
  static HWY_NOINLINE void encode(const Corners<T>& corners, int64_t points, const T* table,
                                  T* codes, int64_t stride, int64_t ahead) {
    for_each_point(corners, points, [&](int64_t i, int64_t first, int64_t count) STW_INLINE {
      if (i + ahead < points) corners.fetch(i + ahead, count, {table, kFeatures * sizeof(T)});
      const auto add = [&](int64_t corner, auto sum) STW_INLINE {
        const T* entry = table + corners.entries[corner][i] * kFeatures + first;
        return hn::MulAdd(hn::Set(d, corners.weights[corner][i]), load(d, entry), sum);
      };
      auto low = hn::Zero(d);
      auto high = hn::Zero(d);
      _Pragma("GCC unroll 8") for (int64_t corner = 0; corner < count; corner += 2) {
        low = add(corner, low);
        high = add(corner + 1, high);
      }
      store(low + high, d, codes + i * stride + first);
    });
  }

  static HWY_NOINLINE void add_to_table(const Corners<T>& corners, int64_t points, T* table,
                                        const T* codes, int64_t stride, int64_t ahead) {
    const bool all_inside = corners.all_inside();
    for_each_point(corners, points, [&](int64_t i, int64_t first, int64_t count) STW_INLINE {
      if (i + ahead < points) corners.fetch(i + ahead, count, {table, kFeatures * sizeof(T)});
      if (HWY_UNLIKELY(!all_inside && !corners.has_cell(i))) return;
      const auto code = load(d, codes + i * stride + first);
      _Pragma("GCC unroll 8") for (int64_t corner = 0; corner < count; ++corner) {
        T* sum = table + corners.entries[corner][i] * kFeatures + first;
        const auto never_minus_zero =
            hn::MulAdd(hn::Set(d, corners.weights[corner][i]), code, hn::Zero(d));
        store(load(d, sum) + never_minus_zero, d, sum);
      }
    });
  }

  // Calls `visit(point, first feature, number of corners)`. The usual numbers are constants.
  template <class Visit>
  static HWY_INLINE void for_each_point(const Corners<T>& corners, int64_t points,
                                        const Visit& visit) {
    const auto run = [&](auto count) STW_INLINE {
      for (int64_t first = 0; first < kFeatures; first += kStep) {
        for (int64_t i = 0; i < points; ++i) visit(i, first, count);
      }
    };
    if constexpr (sizeof(T) == 4) {
      if (corners.count() == 4) return run(Constant<4>());
      if (corners.count() == 8) return run(Constant<8>());
    }
    run(corners.count());
  }

  // In bits, so that a mode that reads subnormal numbers as 0 makes no difference.
  static HWY_NOINLINE void finish(T* sums, int32_t* rows, int32_t first, int64_t count) {
    using Bits = hwy::MakeUnsigned<T>;
    constexpr auto kMinusZero = std::bit_cast<Bits>(T{-0.0});
    for (int32_t i = 0; i < count; ++i) {
      rows[i] = std::bit_cast<Bits>(sums[i * kFeatures]) == kMinusZero ? -1 : first + i;
    }
    for (int64_t i = 0; i < count * kFeatures; ++i) sums[i] += 0;
  }

  // One corner's entry times the codes, for each point.
  static HWY_NOINLINE void find_dots(const uint32_t* entries, int64_t points, const T* table,
                                     const T* codes, int64_t stride, T* dots) {
    for (int64_t i = 0; i < points; ++i) {
      auto products = hn::Zero(d);
      for (int64_t first = 0; first < kFeatures; first += kStep) {
        products = hn::MulAdd(load(d, table + entries[i] * kFeatures + first),
                              load(d, codes + i * stride + first), products);
      }
      dots[i] = sum_of(d, products);
    }
  }
};

template <class T, class Visit>
HWY_INLINE void with_loops(int64_t features, const Visit& visit) {
  if (features == 1) return visit(Features<T, 1>());
  if (features == 2) return visit(Features<T, 2>());
  if (features == 4) return visit(Features<T, 4>());
  visit(Features<T, 8>());
}

template <class T>
class Block {
 public:
  explicit Block(const GridBlock& block)
      : block_(block),
        args_(*block.args),
        first_entry_(args_.levels[block.level].first_entry),
        stride_(args_.level_count * args_.features),
        first_code_(block.first * stride_ + block.level * args_.features),
        corners_(block) {}

  void run() {
    const int64_t ahead = args_.result == STW_GRID_CORNERS ? kGridBlock : start_fetching();
    if (args_.result != STW_GRID_COORDINATES) corners_.weigh();
    if (args_.result == STW_GRID_CORNERS) return list_corners();
    const int64_t first = first_entry_ * args_.features;
    if (args_.result == STW_GRID_TABLE) {
      return with_features([&](auto loops) {
        loops.add_to_table(corners_, block_.count, static_cast<T*>(args_.out) + first, codes(),
                           stride_, ahead);
      });
    }
    const T* table =
        is_half(args_.dtype) ? widen_entries() : static_cast<const T*>(args_.table) + first;
    if (args_.result == STW_GRID_COORDINATES) return add_to_coordinates(table);
    with_features([&](auto loops) {
      loops.encode(corners_, block_.count, table, static_cast<T*>(args_.out) + first_code_, stride_,
                   ahead);
    });
  }

 private:
  const T* codes() const { return static_cast<const T*>(args_.codes) + first_code_; }

  template <class Visit>
  void with_features(const Visit& visit) const {
    with_loops<T>(args_.features, visit);
  }

  // Returns how many points need no more prefetching. Only the loops that go point by point through
  // the level itself carry on from there.
  HWY_INLINE int64_t start_fetching() const {
    const bool summed = args_.result == STW_GRID_TABLE;
    const int64_t bytes = args_.features * size_of(args_.dtype);
    if (args_.levels[block_.level].entries * bytes <= kCachedLevelBytes) return kGridBlock;
    const bool by_points =
        summed || (args_.result != STW_GRID_COORDINATES && !is_half(args_.dtype));
    const int64_t points = std::min(block_.count, by_points ? kPointsAhead : kGridBlock);
    const Table table = {Table{summed ? args_.out : args_.table, bytes}.row(first_entry_), bytes};
    for (int64_t i = 0; i < points; ++i) corners_.fetch(i, corners_.count(), table);
    return points;
  }

  // Makes a small f32 table of the entries in use, and renumbers the corners to match.
  const T* widen_entries() {
    const int64_t bytes = 2 * args_.features;
    for (int64_t corner = 0; corner < corners_.count(); ++corner) {
      int64_t rows[kGridBlock];
      for (int64_t i = 0; i < block_.count; ++i) {
        rows[i] =
            first_entry_ + std::exchange(corners_.entries[corner][i], corner * kGridBlock + i);
      }
      uint16_t halves[kGridBlock * 8];
      gather_rows({{args_.table, bytes}, rows, block_.count, bytes, halves, false});
      widen_halves(halves, args_.dtype, block_.staging + corner * kGridBlock * args_.features,
                   block_.count * args_.features);
    }
    return reinterpret_cast<const T*>(block_.staging);
  }

  void add_to_coordinates(const T* table) {
    constexpr hn::ScalableTag<T> d;
    alignas(64) T dots[kMaxCorners][kGridBlock];
    for (int64_t corner = 0; corner < corners_.count(); ++corner) {
      std::fill(dots[corner] + block_.count, dots[corner] + kGridBlock, 0);
      with_features([&](auto loops) {
        loops.find_dots(corners_.entries[corner], block_.count, table, codes(), stride_,
                        dots[corner]);
      });
    }
    for (int64_t axis = 0; axis < args_.dimensions; ++axis) {
      corners_.weigh(axis);
      T* sums = static_cast<T*>(block_.sums) + axis * block_.column_stride;
      for (int64_t i = 0; i < block_.count; i += kLanes<T>) {
        auto sum = block_.level == 0 ? hn::Zero(d) : load(d, sums + i);
        for (int64_t corner = 0; corner < corners_.count(); ++corner) {
          sum = hn::MulAdd(load(d, &corners_.weights[corner][i]), load(d, &dots[corner][i]), sum);
        }
        store(sum, d, sums + i);
      }
    }
  }

  void list_corners() const {
    const int64_t count = corners_.count();
    for (int64_t i = 0; i < block_.count; ++i) {
      const int64_t first = ((block_.first + i) * args_.level_count + block_.level) * count;
      const bool has_cell = corners_.has_cell(i);
      for (int64_t corner = 0; corner < count; ++corner) {
        static_cast<T*>(args_.out)[first + corner] = corners_.weights[corner][i];
        args_.rows[first + corner] =
            has_cell ? static_cast<int32_t>(first_entry_ + corners_.entries[corner][i]) : -1;
      }
    }
  }

  const GridBlock& block_;
  const stw_hash_grid_args& args_;
  int64_t first_entry_, stride_, first_code_;
  Corners<T> corners_;
};

void finish_grid_level(const stw_hash_grid_args& args, int64_t level) {
  const int64_t first = args.levels[level].first_entry;
  const auto finish = [&]<class T>(T* sums) {
    with_loops<T>(args.features, [&](auto loops) {
      loops.finish(sums + first * args.features, args.rows + first, static_cast<int32_t>(first),
                   args.levels[level].entries);
    });
  };
  args.dtype == STW_F64 ? finish(static_cast<double*>(args.out))
                        : finish(static_cast<float*>(args.out));
}

void run_grid_block(const GridBlock& block) {
  block.args->dtype == STW_F64 ? Block<double>(block).run() : Block<float>(block).run();
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void run_grid_block(const GridBlock& block) { STW_DISPATCH(run_grid_block)(block); }

void finish_grid_level(const stw_hash_grid_args& args, int64_t level) {
  STW_DISPATCH(finish_grid_level)(args, level);
}

}  // namespace stw::cpu::simd
#endif
