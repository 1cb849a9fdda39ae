// Reduces runs of rows with the totals in registers, one tile of columns at a time.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pool.cpp"
#include <hwy/foreach_target.h>

#include <span>

#include "cpu/simd/pool.hpp"
#include "cpu/simd/vectors-inl.hpp"

#include <hwy/cache_control.h>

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

// Turns members that count from `first` into plain ones. A negative one of either means none.
template <class Member>
HWY_NOINLINE void number_winners(const Member* members, int64_t count, int64_t first,
                                 int64_t* __restrict out) {
  for (int64_t i = 0; i < count; ++i) out[i] = (members[i] | first) < 0 ? -1 : first + members[i];
}

// Some cells of every row: two stretches of kCells / 2, which overlap if the tile is narrower than
// kCells, or else exactly one vector.
template <class Format, Mode kMode, int64_t kCells, bool kOneVector>
class Tile {
  using Real = typename Format::Real;
  using D = hn::CappedTag<Real, kOneVector ? kCells : kCells / 2>;
  using Whole = hn::RebindToSigned<D>;
  static constexpr D d{};
  static constexpr int64_t kWidth = hn::MaxLanes(D());
  static constexpr int64_t kPlanes = Format::kPlanes;
  static constexpr int64_t kVectors = kCells / kWidth;
  static constexpr int64_t kBytes = kCells * Format::kCellBytes;
  static constexpr bool kQuantized = Format::kTrailerBytes > 0;
  static constexpr bool kCanStream = kMode == Mode::kSum && kPlanes == 1 && kWidth > 1 &&
                                     std::is_same_v<Real, float>&& kCells * sizeof(Real) >= kLine;

  // Only these may be indexed, and only in unrolled loops, or the compiler leaves them in memory.
  using Totals = hn::Vec<D>[kVectors * kPlanes];
  using Winners = hn::Vec<Whole>[kVectors * kPlanes];

 public:
  // A min is the max of the negated values.
  Tile(const Runs& runs, int64_t first_cell, int64_t cells)
      : runs_(runs),
        first_cell_(first_cell),
        cells_(cells),
        ahead_(std::max<int64_t>(rows_ahead(runs.width / kPlanes * Format::kCellBytes), 12)),
        trailer_((runs.width + runs.later_columns) / kPlanes - first_cell),
        sign_(runs.reduce == STW_REDUCE_MIN ? -1 : 1) {}

  HWY_INLINE bool reduce(int64_t first_run, int64_t last_run) const {
    const Table from = {runs_.from.row(0) + first_cell_ * Format::kCellBytes, runs_.from.stride};
    const int64_t* rows = runs_.rows;
    const auto left_out = [rows, limit = runs_.limit](int64_t member)
                              STW_INLINE { return static_cast<uint64_t>(rows[member]) >= limit; };
    const auto* weights = static_cast<const Real*>(runs_.weights);
    bool took_all = true;
    for (int64_t run = first_run; run < last_run; ++run) {
      int64_t member = runs_.bounds[run] - runs_.first_member;
      const int64_t end = runs_.bounds[run + 1] - runs_.first_member;
      const int64_t full_size = end - member + (runs_.from_out ? 1 : 0);
      int64_t size = full_size;
      for (; member < end && left_out(member); ++member) --size;
      const int64_t first = member;
      Totals totals;
      Winners winners;
      Real bias = 0;
      const auto take_until = [&](int64_t stop, int64_t ahead, auto weight_of) STW_INLINE {
        for (; member < stop; ++member) {
          fetch(from.row(rows[member + ahead]));
          if (kBytes <= kLine)
            __builtin_prefetch(Table{rows, sizeof *rows}.row(member + kStreamAhead));
          if (HWY_UNLIKELY(left_out(member))) {
            --size;
          } else {
            take(from.row(rows[member]), weight_of(member), member - first, bias, totals, winners);
          }
        }
      };
      start(run, totals, winners);
      while (member < end) {  // NOLINT(bugprone-infinite-loop): take_until advances it
        const bool more_ahead = member + ahead_ < runs_.member_count;
        const int64_t stop = more_ahead ? std::min(end, runs_.member_count - ahead_) : end;
        const int64_t ahead = more_ahead ? ahead_ : 0;
        if constexpr (kMode != Mode::kSum) {
          take_until(stop, ahead, [&](int64_t) STW_INLINE { return sign_; });
        } else if (weights) {
          take_until(stop, ahead, [&](int64_t i) STW_INLINE { return weights[i]; });
        } else {
          take_until(stop, ahead, [](int64_t) STW_INLINE { return Constant<1>(); });
        }
      }
      finish(run, size, bias, totals);
      if constexpr (kMode == Mode::kWinners) write_winners(run, size, first, winners);
      took_all &= size == full_size;
    }
    return took_all;
  }

 private:
  HWY_INLINE int64_t cell_of(int64_t vector) const {
    return 2 * vector < kVectors ? vector * kWidth : cells_ - (kVectors - vector) * kWidth;
  }

  HWY_INLINE Real* out_of(int64_t run) const {
    return static_cast<Real*>(runs_.out) + run * runs_.out_stride + first_cell_ * kPlanes;
  }

  HWY_INLINE void fetch(const char* row) const {
    STW_UNROLL
    for (int64_t at = 0; at < kBytes; at += kLine) __builtin_prefetch(row + at);
    if constexpr (kQuantized) {
      __builtin_prefetch(row + trailer_ + Format::kTrailerBytes - 1);
    } else if (kBytes > 16) {
      __builtin_prefetch(row + cells_ * Format::kCellBytes - 1);
    }
  }

  HWY_INLINE void start(int64_t run, Totals& totals, Winners& winners) const {
    const bool from_out = !kQuantized && runs_.from_out;
    STW_UNROLL
    for (int64_t i = 0; i < kVectors * kPlanes; ++i) {
      totals[i] =
          from_out ? hn::Mul(load(d, out_of(run) + cell_of(i)), hn::Set(d, sign_))
                   : hn::Set(d, kMode == Mode::kSum ? 0 : -std::numeric_limits<Real>::infinity());
      winners[i] = hn::Set(Whole(), from_out ? -1 : 0);
    }
  }

  // `biases` sums what quantised rows add to all their columns alike.
  template <class Weight>
  HWY_INLINE void take(const char* row, Weight weight, int64_t member, Real& biases, Totals& totals,
                       Winners& winners) const {
    auto factor = hn::Set(d, static_cast<Real>(weight));
    Real bias = 0;
    if constexpr (kQuantized) {
      factor = hn::Set(d, static_cast<Real>(weight) * Format::trailer(row + trailer_, 0));
      bias = static_cast<Real>(weight) * Format::trailer(row + trailer_, 1);
      biases += bias;
    }
    STW_UNROLL
    for (int64_t i = 0; i < kVectors * kPlanes; ++i) {
      auto value = Format::read(d, row + cell_of(i / kPlanes) * Format::kCellBytes, i % kPlanes);
      if constexpr (kMode == Mode::kSum) {
        const bool plain = !kQuantized && std::is_same_v<Weight, Constant<1>>;
        totals[i] = plain ? hn::Add(totals[i], value) : hn::MulAdd(factor, value, totals[i]);
      } else {
        value = kQuantized ? hn::MulAdd(factor, value, hn::Set(d, bias)) : hn::Mul(factor, value);
        if constexpr (kMode == Mode::kWinners) {
          const auto wins = hn::AndNot(hn::Le(value, totals[i]), hn::Eq(totals[i], totals[i]));
          const auto number = hn::Set(Whole(), static_cast<hn::TFromD<Whole>>(member));
          winners[i] = hn::IfThenElse(hn::RebindMask(Whole(), wins), number, winners[i]);
        }
        totals[i] = greater_of(totals[i], value);
      }
    }
  }

  HWY_INLINE void finish(int64_t run, int64_t size, Real bias, Totals& totals) const {
    const auto each = [&](auto change) STW_INLINE {
      STW_UNROLL
      for (int64_t i = 0; i < kVectors * kPlanes; ++i) totals[i] = change(totals[i]);
    };
    using V = hn::Vec<D>;
    if (HWY_UNLIKELY(size == 0)) {
      each([&](V) STW_INLINE { return hn::Set(d, static_cast<Real>(runs_.fill_value)); });
    } else if (kMode != Mode::kSum) {
      each([&](V total) STW_INLINE { return hn::Mul(total, hn::Set(d, sign_)); });
    } else {
      if (kQuantized) each([&](V total) STW_INLINE { return hn::Add(total, hn::Set(d, bias)); });
      if (runs_.reduce == STW_REDUCE_MEAN) {
        each([&](V total)
                 STW_INLINE { return hn::Div(total, hn::Set(d, static_cast<Real>(size))); });
      }
    }
    if (runs_.sizes) static_cast<Real*>(runs_.sizes)[run] = static_cast<Real>(size);
    Real* out = out_of(run);
    if constexpr (kCanStream) {
      if (runs_.streaming) {
        STW_UNROLL
        for (int64_t i = 0; i < kVectors; ++i) hn::Stream(totals[i], d, out + cell_of(i));
        return;
      }
    }
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i) {
      if constexpr (kPlanes == 2) {
        hn::StoreInterleaved2(totals[2 * i], totals[2 * i + 1], d, out + 2 * cell_of(i));
      } else {
        store(totals[i], d, out + cell_of(i));
      }
    }
  }

  HWY_INLINE void write_winners(int64_t run, int64_t size, int64_t first,
                                const Winners& winners) const {
    hn::TFromD<Whole> members[kCells];
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i) hn::StoreU(winners[i], Whole(), members + cell_of(i));
    number_winners(members, cells_, size == 0 ? -1 : runs_.first_member + first,
                   runs_.winners + run * runs_.width + first_cell_);
  }

  const Runs& runs_;
  int64_t first_cell_;
  int64_t cells_;
  int64_t ahead_;
  int64_t trailer_;
  Real sign_;
};

template <class Format, Mode kMode, int64_t kCells, bool kOneVector = false>
HWY_NOINLINE HWY_FLATTEN bool pool_tile(const Runs& runs, int64_t first_run, int64_t last_run,
                                        int64_t first_cell, int64_t cells) {
  return Tile<Format, kMode, kCells, kOneVector>(runs, first_cell, cells)
      .reduce(first_run, last_run);
}

// Touches the rows of as many runs from `first` as stay in the nearest cache, and gives their end.
int64_t touch_runs(const Runs& runs, int64_t first, int64_t row_bytes) {
  const int64_t start = runs.bounds[first];
  const int64_t most = start + rows_ahead(row_bytes);
  int64_t last = first + 1;
  while (last < runs.count && runs.bounds[last + 1] <= most) ++last;
  const Table from = runs.from;
  const uint64_t limit = runs.limit;
  const int64_t* rows = runs.rows + (start - runs.first_member);
  for (const int64_t row : std::span(rows, runs.bounds[last] - start)) {
    if (static_cast<uint64_t>(row) < limit) touch(from.row(row), row_bytes);
  }
  return last;
}

template <class Format, Mode kMode>
bool pool_tiles(const Runs& runs) {
  // Eight vectors of totals, or of totals and winners, leave registers to spare on every target.
  constexpr int64_t kVectorsPerHalf = kMode == Mode::kWinners ? 2 : 4 / Format::kPlanes;
  constexpr int64_t kMaxHalf = kVectorsPerHalf * kLanes<typename Format::Real>;
  const int64_t all_cells = runs.width / Format::kPlanes;
  if constexpr (kLanes<typename Format::Real> >= 8) {
    if (all_cells == kLanes<typename Format::Real>) {
      return pool_tile<Format, kMode, kLanes<typename Format::Real>, true>(runs, 0, runs.count, 0,
                                                                           all_cells);
    }
  }
  // Rows of several tiles are finished run by run, while memory still has their pages open.
  const int64_t at_once = all_cells > 2 * kMaxHalf ? 1 : runs.count;
  bool took_all = all_cells > 0;
  for (int64_t run = 0, last = 0; run < runs.count; run = last) {
    last = kPrefetches ? run + at_once : touch_runs(runs, run, all_cells * Format::kCellBytes);
    for (int64_t first = 0; first < all_cells; first += 2 * kMaxHalf) {
      const int64_t cells = std::min(2 * kMaxHalf, all_cells - first);
      with_half_size<kMaxHalf>(cells, [&]<int64_t kHalf>(Constant<kHalf>) {
        took_all &= pool_tile<Format, kMode, 2 * kHalf>(runs, run, last, first, cells);
      });
    }
  }
  return took_all;
}

template <class Format>
bool pool_format(const Runs& runs) {
  if (runs.reduce < STW_REDUCE_MIN) {
    const bool took_all = pool_tiles<Format, Mode::kSum>(runs);
    if (runs.streaming) hwy::FlushStream();
    return took_all;
  }
  if constexpr (Format::kTrailerBytes == 0) {
    if (runs.winners) return pool_tiles<Format, Mode::kWinners>(runs);
  }
  return pool_tiles<Format, Mode::kExtreme>(runs);
}

bool pool_runs(const Runs& runs) {
  if (runs.bits == 8) return pool_format<Quantized<8>>(runs);
  if (runs.bits == 4) return pool_format<Quantized<4>>(runs);
  return with_floating_type(runs.dtype, [&]<class T>(T) { return pool_format<Plain<T>>(runs); });
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
bool stw::cpu::simd::pool_runs(const Runs& runs) { return STW_DISPATCH(pool_runs)(runs); }
#endif
