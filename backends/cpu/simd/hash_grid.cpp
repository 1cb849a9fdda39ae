// One level of a hash grid, for a block of points. The entries and weights of all corners are
// worked out with a point in each lane, and then used with a feature in each lane.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/hash_grid.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kMostCorners = 16;

// A point outside every cell has NaN as its weights, and valid entries.
template <class T>
class Corners {
  static constexpr hn::ScalableTag<T> d{};
  using V = hn::Vec<hn::ScalableTag<T>>;

 public:
  explicit Corners(const GridBlock& block)
      : block_(block),
        args_(*block.args),
        level_(args_.levels[block.level]),
        padded_((block.count + 15) / 16 * 16) {
    for (int64_t axis = 0; axis < args_.dimensions; ++axis) locate(axis);
    number();
  }

  int64_t count() const { return int64_t{1} << args_.dimensions; }

  // The weights, or with an axis, their slopes by that coordinate.
  HWY_NOINLINE void weigh(int64_t by_axis = -1) {
    const bool directed = args_.direction != nullptr;
    for (int64_t i = 0; i < padded_; i += kLanes<T>) {
      // With a direction, each product carries its derivative along.
      V values[kMostCorners];
      V tangents[kMostCorners];
      values[0] = all(1);
      tangents[0] = all(0);
      for (int64_t axis = 0, known = 1; axis < args_.dimensions; ++axis, known *= 2) {
        const int64_t order = axis == by_axis ? 1 : 0;
        const V high = blend(axis, i, order);
        const V low = all(order == 0 ? 1 : 0) - high;
        if (directed) {
          const V change = blend(axis, i, order + 1) * load(d, column(block_.direction, axis) + i);
          for (int64_t corner = 0; corner < known; ++corner) {
            tangents[known + corner] = hn::MulAdd(values[corner], change, tangents[corner] * high);
            tangents[corner] = hn::NegMulAdd(values[corner], change, tangents[corner] * low);
          }
        }
        for (int64_t corner = 0; corner < known; ++corner) {
          values[known + corner] = values[corner] * high;
          values[corner] *= low;
        }
      }
      const V* results = directed ? tangents : values;
      for (int64_t corner = 0; corner < count(); ++corner) {
        store(results[corner], d, &weights[corner][i]);
      }
    }
  }

  alignas(64) uint32_t entries[kMostCorners][kGridBlock];  // within the level
  alignas(64) T weights[kMostCorners][kGridBlock];

  bool has_cell(int64_t point) const { return !strays_ || !std::isnan(poison(point)); }

 private:
  static HWY_INLINE V all(double value) { return hn::Set(d, static_cast<T>(value)); }

  const T* column(const void* columns, int64_t axis) const {
    return static_cast<const T*>(columns) + axis * block_.column_stride;
  }

  T poison(int64_t point) const {
    T sum = 0;
    for (int64_t axis = 0; axis < args_.dimensions; ++axis) sum += fractions_[axis][point];
    return sum;
  }

  HWY_INLINE void locate(int64_t axis) {
    const T* coordinates = column(block_.coordinates, axis);
    const bool clipped = args_.outside == STW_OUTSIDE_CLIP;
    const V scale = all(level_.scale);
    alignas(64) T cells[kGridBlock];
    for (int64_t i = 0; i < padded_; i += kLanes<T>) {
      const V given = load(d, coordinates + i);
      V x = given;
      if (clipped) x = hn::IfThenZeroElse(x < all(0), hn::IfThenElse(all(1) < x, all(1), x));
      const V place = hn::MulAdd(x, scale, all(0.5));
      const auto inside = hn::Abs(place) < all(0x1p31);
      const V cell = hn::Floor(hn::IfThenElseZero(inside, place));
      strays_ |= !hn::AllTrue(d, inside);
      store(cell, d, cells + i);
      store(hn::IfThenElse(inside, place - cell, all(NAN)), d, &fractions_[axis][i]);
      store(hn::IfThenElse(inside, hn::IfThenElseZero(x == given, scale), all(NAN)), d,
            &speeds_[axis][i]);
    }
    for (int64_t i = 0; i < padded_; i += 16) {
      for (int64_t j = i; j < i + 16; ++j) cells_[axis][j] = static_cast<int32_t>(cells[j]);
    }
  }

  // The share of the upper corner along an axis, or its first or second derivative.
  HWY_INLINE V blend(int64_t axis, int64_t i, int64_t order) const {
    const V t = load(d, &fractions_[axis][i]);
    const bool linear = args_.interpolation == STW_INTERPOLATION_LINEAR;
    if (order == 0) return linear ? t : t * t * hn::NegMulAdd(all(2), t, all(3));
    const V speed = load(d, &speeds_[axis][i]);
    if (order == 1) return linear ? speed : all(6) * t * (all(1) - t) * speed;
    return (linear ? all(0) : hn::NegMulAdd(all(12), t, all(6))) * speed * speed;
  }

  HWY_INLINE void number() {
    constexpr hn::ScalableTag<uint32_t> words;
    const auto size = static_cast<uint32_t>(level_.entries);
    const bool hashed = level_.hashed != 0;
    const auto mask = hn::Set(words, std::has_single_bit(size) ? size - 1 : UINT32_MAX);
    const auto limit = hn::Set(words, size);
    auto most = hn::Zero(words);
    for (int64_t i = 0; i < padded_; i += kLanes<uint32_t>) {
      hn::Vec<hn::ScalableTag<uint32_t>> numbers[kMostCorners];
      numbers[0] = hn::Zero(words);
      uint32_t stride = 1;
      for (int64_t axis = 0, known = 1; axis < args_.dimensions; ++axis, known *= 2) {
        const auto factor = hn::Set(words, hashed ? stw_grid_primes[axis] : stride);
        const auto cell = hn::Load(hn::RebindToSigned<decltype(words)>(), &cells_[axis][i]);
        const auto low = hn::BitCast(words, cell) * factor;
        const auto high = low + factor;
        for (int64_t corner = 0; corner < known; ++corner) {
          numbers[known + corner] = hashed ? numbers[corner] ^ high : numbers[corner] + high;
          numbers[corner] = hashed ? numbers[corner] ^ low : numbers[corner] + low;
        }
        stride *= static_cast<uint32_t>(level_.resolution);
      }
      // A mask or one subtraction nearly always does for the modulo.
      for (int64_t corner = 0; corner < count(); ++corner) {
        const auto entry = hn::Min(numbers[corner] & mask, (numbers[corner] & mask) - limit);
        most = hn::Max(most, entry);
        hn::Store(entry, words, &entries[corner][i]);
      }
    }
    if (hn::GetLane(hn::MaxOfLanes(words, most)) < size) return;
    for (int64_t corner = 0; corner < count(); ++corner) {
      for (int64_t i = 0; i < block_.count; ++i) entries[corner][i] %= size;
    }
  }

  const GridBlock& block_;
  const stw_hash_grid_args& args_;
  const stw_grid_level& level_;
  int64_t padded_;
  bool strays_ = false;
  alignas(64) int32_t cells_[4][kGridBlock];
  alignas(64) T fractions_[4][kGridBlock];
  alignas(64) T speeds_[4][kGridBlock];  // of the fraction by the coordinate
};

// The loops with a feature in each lane. `table` and `codes` start at the level and the block.
template <class T, int64_t kFeatures>
struct Features {
  static constexpr hn::CappedTag<T, kFeatures> d{};
  static constexpr int64_t kStep = lanes_of(d);

  // Corners go in pairs, which halves the chain of additions.
  static HWY_NOINLINE void encode(const Corners<T>& corners, int64_t points, const T* table,
                                  T* codes, int64_t stride) {
    const int64_t count = corners.count();
    for (int64_t first = 0; first < kFeatures; first += kStep) {
      for (int64_t i = 0; i < points; ++i) {
        const auto add = [&](int64_t corner, auto sum) STW_INLINE {
          const T* entry = table + corners.entries[corner][i] * kFeatures + first;
          return hn::MulAdd(hn::Set(d, corners.weights[corner][i]), load(d, entry), sum);
        };
        auto low = hn::Zero(d);
        auto high = hn::Zero(d);
        for (int64_t corner = 0; corner < count; corner += 2) {
          low = add(corner, low);
          high = add(corner + 1, high);
        }
        store(low + high, d, codes + i * stride + first);
      }
    }
  }

  static HWY_NOINLINE void add_to_table(const Corners<T>& corners, int64_t points, T* table,
                                        const T* codes, int64_t stride, uint8_t* reached) {
    const int64_t count = corners.count();
    for (int64_t first = 0; first < kFeatures; first += kStep) {
      for (int64_t i = 0; i < points; ++i) {
        if (!corners.has_cell(i)) continue;
        const auto code = load(d, codes + i * stride + first);
        for (int64_t corner = 0; corner < count; ++corner) {
          const int64_t entry = corners.entries[corner][i];
          T* sum = table + entry * kFeatures + first;
          store(hn::MulAdd(hn::Set(d, corners.weights[corner][i]), code, load(d, sum)), d, sum);
          reached[entry] = 1;
        }
      }
    }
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
    if (args_.result != STW_GRID_COORDINATES) corners_.weigh();
    if (args_.result == STW_GRID_CORNERS) return list_corners();
    const int64_t first = first_entry_ * args_.features;
    if (args_.result == STW_GRID_TABLE) {
      return with_features([&](auto loops) {
        loops.add_to_table(corners_, block_.count, static_cast<T*>(args_.out) + first, codes(),
                           stride_, block_.reached);
      });
    }
    const T* table =
        is_half(args_.dtype) ? widen_entries() : static_cast<const T*>(args_.table) + first;
    if (args_.result == STW_GRID_COORDINATES) return add_to_coordinates(table);
    with_features([&](auto loops) {
      loops.encode(corners_, block_.count, table, static_cast<T*>(args_.out) + first_code_,
                   stride_);
    });
  }

 private:
  const T* codes() const { return static_cast<const T*>(args_.codes) + first_code_; }

  template <class Visit>
  void with_features(const Visit& visit) const {
    if (args_.features == 1) return visit(Features<T, 1>());
    if (args_.features == 2) return visit(Features<T, 2>());
    if (args_.features == 4) return visit(Features<T, 4>());
    visit(Features<T, 8>());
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
    alignas(64) T dots[kMostCorners][kGridBlock];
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

void run_grid_block(const GridBlock& block) {
  block.args->dtype == STW_F64 ? Block<double>(block).run() : Block<float>(block).run();
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void stw::cpu::simd::run_grid_block(const GridBlock& block) { STW_DISPATCH(run_grid_block)(block); }
#endif
