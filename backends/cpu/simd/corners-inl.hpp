// The entries and weights of the corners around a block of points, at one level of a hash grid,
// with a point in each lane. Highway includes this once for each target.
#if defined(STREWN_SIMD_CORNERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_CORNERS_INL
#undef STREWN_SIMD_CORNERS_INL
#else
#define STREWN_SIMD_CORNERS_INL
#endif

#include "cpu/simd/hash_grid.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

constexpr int64_t kMaxCorners = 16;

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

  // The weights, or with an axis, their derivatives by that coordinate.
  HWY_NOINLINE void weigh(int64_t by_axis = -1) {
    args_.direction ? weigh_as<true>(by_axis) : weigh_as<false>(by_axis);
  }

  alignas(64) uint32_t entries[kMaxCorners][kGridBlock];  // within the level
  alignas(64) T weights[kMaxCorners][kGridBlock];

  // The upper corner along the first axis is nearly always in the line of the lower one.
  HWY_INLINE void fetch(int64_t point, int64_t corners, Table level) const {
    _Pragma("GCC unroll 4") for (int64_t corner = 0; corner < corners; corner += 2) {
      __builtin_prefetch(level.row(entries[corner][point]));
    }
  }

  bool all_inside() const { return !strays_; }
  bool has_cell(int64_t point) const { return !strays_ || !std::isnan(poison(point)); }

 private:
  static HWY_INLINE V all(double value) { return hn::Set(d, static_cast<T>(value)); }

  // Loops with a fixed bound and an early exit unroll, which keeps the corners in registers.
  template <int64_t kMax, class Visit>
  static HWY_INLINE void for_each_below(int64_t count, const Visit& visit) {
    STW_UNROLL
    for (int64_t i = 0; i < kMax; ++i) {
      if (i >= count) return;
      visit(i);
    }
  }

  // With a direction, each product carries its derivative along.
  template <bool kDirected>
  HWY_INLINE void weigh_as(int64_t by_axis) {
    const int64_t dimensions = args_.dimensions;
    for (int64_t i = 0; i < padded_; i += kLanes<T>) {
      V values[kMaxCorners] = {all(1)};
      V tangents[kMaxCorners] = {all(0)};
      for_each_below<4>(dimensions, [&](int64_t axis) STW_INLINE {
        const int64_t known = int64_t{1} << axis;
        const int64_t order = axis == by_axis ? 1 : 0;
        const V high = blend(axis, i, order);
        const V low = (order == 0 ? all(1) : all(0)) - high;
        const V change =
            kDirected ? blend(axis, i, order + 1) * load(d, column(block_.direction, axis) + i)
                      : all(0);
        for_each_below<kMaxCorners / 2>(known, [&](int64_t corner) STW_INLINE {
          tangents[known + corner] = hn::MulAdd(values[corner], change, tangents[corner] * high);
          tangents[corner] = hn::NegMulAdd(values[corner], change, tangents[corner] * low);
          values[known + corner] = values[corner] * high;
          values[corner] *= low;
        });
      });
      for_each_below<kMaxCorners>(int64_t{1} << dimensions, [&](int64_t corner) STW_INLINE {
        store(kDirected ? tangents[corner] : values[corner], d, &weights[corner][i]);
      });
    }
  }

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
    const int64_t dimensions = args_.dimensions;
    const auto resolution = static_cast<uint32_t>(level_.resolution);
    static constexpr hn::ScalableTag<uint32_t> words{};
    const auto size = static_cast<uint32_t>(level_.entries);
    const bool hashed = level_.hashed != 0;
    const auto mask = hn::Set(words, std::has_single_bit(size) ? size - 1 : UINT32_MAX);
    const auto limit = hn::Set(words, size);
    auto most = hn::Zero(words);
    for (int64_t i = 0; i < padded_; i += kLanes<uint32_t>) {
      hn::Vec<hn::ScalableTag<uint32_t>> numbers[kMaxCorners] = {hn::Zero(words)};
      uint32_t stride = 1;
      for_each_below<4>(dimensions, [&](int64_t axis) STW_INLINE {
        const int64_t known = int64_t{1} << axis;
        const auto factor = hn::Set(words, hashed ? stw_grid_primes[axis] : stride);
        const auto cell = hn::Load(hn::RebindToSigned<decltype(words)>(), &cells_[axis][i]);
        const auto low = hn::BitCast(words, cell) * factor;
        const auto high = low + factor;
        for_each_below<kMaxCorners / 2>(known, [&](int64_t corner) STW_INLINE {
          numbers[known + corner] = hashed ? numbers[corner] ^ high : numbers[corner] + high;
          numbers[corner] = hashed ? numbers[corner] ^ low : numbers[corner] + low;
        });
        stride *= resolution;
      });
      // A mask or one subtraction nearly always does for the modulo.
      for_each_below<kMaxCorners>(int64_t{1} << dimensions, [&](int64_t corner) STW_INLINE {
        const auto entry = hn::Min(numbers[corner] & mask, (numbers[corner] & mask) - limit);
        most = hn::Max(most, entry);
        hn::Store(entry, words, &entries[corner][i]);
      });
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

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
