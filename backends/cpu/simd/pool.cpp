// Reduces runs of rows with the totals in registers, one tile of columns at a time.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pool.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// A format reads a row as *cells*: elements, or the bytes of a quantised row. A cell holds one
// column in each of kPlanes planes.
template <class T>
struct Plain {
  using Real = Compute<T>;
  static constexpr int64_t kPlanes = 1;
  static constexpr int64_t kCellBytes = sizeof(T);
  static constexpr int64_t kTrailerBytes = 0;

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, const char* cells, int64_t /*plane*/) {
    return load(d, reinterpret_cast<const T*>(cells));
  }
};

template <int64_t kBits>
struct Quantized {
  using Real = float;
  static constexpr int64_t kPlanes = 8 / kBits;
  static constexpr int64_t kCellBytes = 1;
  static constexpr int64_t kTrailerBytes = kBits;

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, const char* cells, int64_t plane) {
    const hn::Rebind<int32_t, D> words;
    auto codes = hn::PromoteTo(
        words, hn::LoadU(hn::Rebind<uint8_t, D>(), reinterpret_cast<const uint8_t*>(cells)));
    if (kBits == 4)
      codes = plane == 0 ? hn::And(codes, hn::Set(words, 15)) : hn::ShiftRight<4>(codes);
    return hn::ConvertTo(d, codes);
  }

  // 0 for the scale, 1 for the bias.
  static HWY_INLINE float trailer(const char* at, int64_t which) {
    std::conditional_t<kBits == 8, float, Half> number;
    std::memcpy(&number, at + which * sizeof number, sizeof number);
    return hn::GetLane(load(hn::CappedTag<float, 1>(), &number));
  }
};

enum class Mode { kSum, kExtreme, kWinners };

// A tile is two stretches of kHalf cells, which overlap if it is narrower than both together.
template <class Format, Mode kMode, int64_t kHalf>
class Tile {
  using Real = typename Format::Real;
  using D = hn::CappedTag<Real, kHalf>;
  using Whole = hn::RebindToSigned<D>;
  static constexpr D d{};
  static constexpr int64_t kWidth = hn::MaxLanes(D());
  static constexpr int64_t kPlanes = Format::kPlanes;
  static constexpr int64_t kVectors = 2 * kHalf / kWidth;
  static constexpr bool kQuantized = Format::kTrailerBytes > 0;

 public:
  // A min is the max of the negated values.
  Tile(const Runs& runs, int64_t first_cell, int64_t cells)
      : runs_(runs),
        first_cell_(first_cell),
        second_half_(cells - kHalf),
        sign_(runs.reduce == STW_REDUCE_MIN ? -1 : 1) {}

  HWY_INLINE void reduce_all() {
    const Table from = {runs_.from.row(0) + first_cell_ * Format::kCellBytes, runs_.from.stride};
    const int64_t trailer = runs_.width / kPlanes - first_cell_;
    const int64_t* rows = runs_.rows;
    const int64_t last_known = runs_.member_count - 1;
    const Real* weights = runs_.weights ? static_cast<const Real*>(runs_.weights) : &sign_;
    const int64_t weight_mask = runs_.weights ? -1 : 0;
    constexpr int64_t kAhead = rows_ahead(2 * kHalf * Format::kCellBytes);
    for (int64_t run = 0; run < runs_.count; ++run) {
      int64_t member = runs_.bounds[run] - runs_.first_member;
      const int64_t end = runs_.bounds[run + 1] - runs_.first_member;
      int64_t size = end - member + (runs_.from_out ? 1 : 0);
      for (; member < end && rows[member] < 0; ++member) --size;
      start(run);
      const int64_t first = member;
      for (; member < end; ++member) {
        fetch(from.row(rows[std::min(member + kAhead, last_known)]), trailer);
        if (HWY_UNLIKELY(rows[member] < 0)) {
          --size;
          continue;
        }
        take(from.row(rows[member]), trailer, weights[member & weight_mask], member - first);
      }
      finish(run, size, first + runs_.first_member);
    }
  }

 private:
  HWY_INLINE int64_t cell_of(int64_t vector) const {
    return vector < kVectors / 2 ? vector * kWidth
                                 : second_half_ + (vector - kVectors / 2) * kWidth;
  }

  HWY_INLINE Real* out_of(int64_t run) const {
    return static_cast<Real*>(runs_.out) + run * runs_.out_stride + first_cell_ * kPlanes;
  }

  HWY_INLINE void fetch(const char* row, int64_t trailer) const {
    constexpr int64_t kBytes = 2 * kHalf * Format::kCellBytes;
    STW_UNROLL
    for (int64_t at = 0; at < kBytes - kLine / 2 || at == 0; at += kLine)
      __builtin_prefetch(row + at);
    if constexpr (kQuantized) {
      __builtin_prefetch(row + trailer + Format::kTrailerBytes - 1);
    } else if (kBytes > 16) {
      __builtin_prefetch(row + (second_half_ + kHalf) * Format::kCellBytes - 1);
    }
  }

  HWY_INLINE void start(int64_t run) {
    bias_ = 0;
    STW_UNROLL
    for (int64_t i = 0; i < kVectors * kPlanes; ++i) {
      totals_[i] = hn::Set(d, kMode == Mode::kSum ? 0 : -std::numeric_limits<Real>::infinity());
      if constexpr (kMode == Mode::kWinners)
        winners_[i] = hn::Set(Whole(), runs_.from_out ? -1 : 0);
    }
    if (kQuantized || !runs_.from_out) return;
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i) {
      totals_[i] = hn::Mul(load(d, out_of(run) + cell_of(i)), hn::Set(d, sign_));
    }
  }

  HWY_INLINE void take(const char* row, int64_t trailer, Real weight, int64_t member) {
    Real bias = 0;
    if constexpr (kQuantized) {
      bias = weight * Format::trailer(row + trailer, 1);
      weight *= Format::trailer(row + trailer, 0);
      bias_ += bias;
    }
    const auto factor = hn::Set(d, weight);
    STW_UNROLL
    for (int64_t i = 0; i < kVectors * kPlanes; ++i) {
      auto value = Format::read(d, row + cell_of(i / kPlanes) * Format::kCellBytes, i % kPlanes);
      if constexpr (kMode == Mode::kSum) {
        totals_[i] = hn::MulAdd(factor, value, totals_[i]);
      } else {
        value = kQuantized ? hn::MulAdd(factor, value, hn::Set(d, bias)) : hn::Mul(factor, value);
        if constexpr (kMode == Mode::kWinners) {
          const auto wins = hn::AndNot(hn::Le(value, totals_[i]), hn::Eq(totals_[i], totals_[i]));
          const auto number = hn::Set(Whole(), static_cast<hn::TFromD<Whole>>(member));
          winners_[i] = hn::IfThenElse(hn::RebindMask(Whole(), wins), number, winners_[i]);
        }
        totals_[i] = greater_of(totals_[i], value);
      }
    }
  }

  HWY_INLINE void finish(int64_t run, int64_t size, int64_t first_member) {
    const bool mean = runs_.reduce == STW_REDUCE_MEAN;
    if (runs_.sizes) static_cast<Real*>(runs_.sizes)[run] = static_cast<Real>(size);
    STW_UNROLL
    for (auto& total : totals_) {
      if (kQuantized && kMode == Mode::kSum) total = hn::Add(total, hn::Set(d, bias_));
      if (kMode != Mode::kSum) total = hn::Mul(total, hn::Set(d, sign_));
      if (kMode == Mode::kSum && mean) total = hn::Div(total, hn::Set(d, static_cast<Real>(size)));
      if (HWY_UNLIKELY(size == 0)) total = hn::Set(d, static_cast<Real>(runs_.fill_value));
    }
    Real* out = out_of(run);
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i) {
      if constexpr (kPlanes == 2) {
        hn::StoreInterleaved2(totals_[2 * i], totals_[2 * i + 1], d, out + 2 * cell_of(i));
      } else {
        store(totals_[i], d, out + cell_of(i));
      }
      if constexpr (kMode == Mode::kWinners) {
        hn::TFromD<Whole> lanes[kWidth];
        hn::StoreU(winners_[i], Whole(), lanes);
        int64_t* winners = runs_.winners + run * runs_.width + first_cell_ + cell_of(i);
        for (int64_t lane = 0; lane < kWidth; ++lane) {
          winners[lane] = lanes[lane] < 0 || size == 0 ? -1 : first_member + lanes[lane];
        }
      }
    }
  }

  const Runs& runs_;
  int64_t first_cell_;
  int64_t second_half_;
  Real sign_;
  Real bias_ = 0;
  hn::Vec<D> totals_[kVectors * kPlanes];
  hn::Vec<Whole> winners_[kMode == Mode::kWinners ? kVectors : 1];
};

template <class Format, Mode kMode, int64_t kHalf>
HWY_NOINLINE void pool_tile(const Runs& runs, int64_t first_cell, int64_t cells) {
  Tile<Format, kMode, kHalf>(runs, first_cell, cells).reduce_all();
}

template <class Format, Mode kMode>
void pool_tiles(const Runs& runs) {
  // Eight vectors of totals, or of totals and winners, leave registers to spare on every target.
  constexpr int64_t kVectorsPerHalf = kMode == Mode::kWinners ? 2 : 4 / Format::kPlanes;
  constexpr int64_t kMostHalf = kVectorsPerHalf * kLanes<typename Format::Real>;
  const int64_t all_cells = runs.width / Format::kPlanes;
  for (int64_t first = 0; first < all_cells; first += 2 * kMostHalf) {
    const int64_t cells = std::min(2 * kMostHalf, all_cells - first);
    with_half_size<kMostHalf>(cells, [&]<int64_t kHalf>(Constant<kHalf>) {
      pool_tile<Format, kMode, kHalf>(runs, first, cells);
    });
  }
}

template <class Format>
void pool_format(const Runs& runs) {
  if (runs.reduce < STW_REDUCE_MIN) return pool_tiles<Format, Mode::kSum>(runs);
  if constexpr (Format::kTrailerBytes == 0) {
    if (runs.winners) return pool_tiles<Format, Mode::kWinners>(runs);
  }
  pool_tiles<Format, Mode::kExtreme>(runs);
}

void pool_runs(const Runs& runs) {
  if (runs.bits == 8) return pool_format<Quantized<8>>(runs);
  if (runs.bits == 4) return pool_format<Quantized<4>>(runs);
  with_floating_type(runs.dtype, [&]<class T>(T) { pool_format<Plain<T>>(runs); });
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void stw::cpu::simd::pool_runs(const Runs& runs) { STW_DISPATCH(pool_runs)(runs); }
#endif
