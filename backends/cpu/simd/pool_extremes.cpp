// The minima and maxima of runs of rows. A min is the max of the negated values.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pool_extremes.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// Writes a run's winners, from those that count from member `first`. A negative one means none.
template <class Member>
HWY_NOINLINE void number_winners(const Member* members, const TileJob& job, const int64_t* bound,
                                 int64_t first) {
  const Runs& runs = *job.runs;
  int64_t* __restrict out = runs.winners + (bound - runs.bounds) * runs.width + job.first_cell;
  for (int64_t i = 0, count = job.cells; i < count; ++i)
    out[i] = members[i] < 0 ? -1 : first + members[i];
}

template <class Format, class D>
HWY_INLINE hn::Vec<D> signed_value(D d, hn::Vec<D> read, const char* trailer, hn::TFromD<D> sign) {
  if constexpr (Format::kTrailerBytes > 0) {
    const auto [scale, bias] = Format::trailer(trailer);
    return hn::MulAdd(hn::Set(d, sign * scale), read, hn::Set(d, sign * bias));
  } else {
    return hn::Mul(hn::Set(d, sign), read);
  }
}

template <class Format, bool kWinners, int64_t kWidth, int64_t kVectors>
HWY_FLATTEN bool max_tile(const TileJob& job) {
  using Real = typename Format::Real;
  using Shape = Tile<Format, kWidth, kVectors>;
  using Whole = hn::RebindToSigned<typename Shape::D>;
  const Runs& runs = *job.runs;
  const Shape tile(job);
  const typename Shape::D d;
  const Real sign = runs.reduce == STW_REDUCE_MIN ? -1 : 1;
  const bool from_out = Format::kTrailerBytes == 0 && job.from_out;
  int64_t member = *job.first_bound;
  bool took_all = true;

  for (const int64_t* bound = job.first_bound; bound != job.last_bound; ++bound) {
    const int64_t end = bound[1];
    for (; member < end && tile.is_dropped(member); ++member) took_all = false;
    const int64_t first = member;
    const bool is_empty = first == end && !from_out;
    const Real start = is_empty ? sign * static_cast<Real>(runs.fill_value)
                                : -std::numeric_limits<Real>::infinity();
    auto* out = reinterpret_cast<Real*>(job.out.row(bound - job.first_bound));

    typename Shape::Totals best;
    hn::Vec<Whole> winners[Shape::kTotals];  // counted from `first`
    STW_UNROLL
    for (int64_t i = 0; i < Shape::kTotals; ++i) {
      best[i] =
          from_out ? hn::Mul(load(d, out + tile.cell_of(i)), hn::Set(d, sign)) : hn::Set(d, start);
      winners[i] = hn::Set(Whole(), from_out || is_empty ? -1 : 0);
    }
    for (; member < end; ++member) {
      tile.fetch(member);
      if (HWY_UNLIKELY(tile.is_dropped(member))) {
        took_all = false;
        continue;
      }
      const char* row = tile.row(member);
      STW_UNROLL
      for (int64_t i = 0; i < Shape::kTotals; ++i) {
        const auto value = signed_value<Format>(d, tile.read(row, i), tile.trailer(row), sign);
        if constexpr (kWinners) {
          const auto wins = hn::AndNot(hn::Le(value, best[i]), hn::Eq(best[i], best[i]));
          const auto number = hn::Set(Whole(), static_cast<hn::TFromD<Whole>>(member - first));
          winners[i] = hn::IfThenElse(hn::RebindMask(Whole(), wins), number, winners[i]);
        }
        best[i] = greater_of(best[i], value);
      }
    }

    STW_UNROLL
    for (int64_t i = 0; i < Shape::kTotals; ++i) best[i] = hn::Mul(best[i], hn::Set(d, sign));
    tile.write(best, out, job.cells);
    if constexpr (kWinners) {
      hn::TFromD<Whole> members[kWidth * kVectors];
      STW_UNROLL
      for (int64_t i = 0; i < kVectors; ++i)
        hn::StoreU(winners[i], Whole(), members + tile.cell_of(i));
      number_winners(members, job, bound, first);
    }
  }
  return took_all;
}

// A comparison takes so many instructions that more passes over the ids cost little.
template <class Format>
constexpr int64_t kMaxVectors = std::is_same_v<Format, Plain<float>>&& HWY_MAX_BYTES > 4 ? 4 : 2;

template <class Format, bool kWinners>
TileRoutine find_routine(int64_t cells, bool /*is_simple*/) {
  constexpr int64_t kFull = kLanes<typename Format::Real>;
  if constexpr (kMaxVectors<Format> == 4) {
    if (cells == kFull) return max_tile<Format, kWinners, kFull, 1>;
    if (cells > 3 * kFull) return max_tile<Format, kWinners, kFull, 4>;
    if (cells > 2 * kFull) return max_tile<Format, kWinners, kFull, 3>;
  }
  TileRoutine routine = nullptr;
  with_half_size<kFull>(cells, [&]<int64_t kHalf>(Constant<kHalf>) {
    routine = max_tile<Format, kWinners, kHalf, 2>;
  });
  return routine;
}

TileRoutines extreme_routines(const Runs& runs) {
  return with_format(runs.dtype, runs.bits, [&]<class Format>(Format) {
    constexpr bool kCanWin = Format::kTrailerBytes == 0;
    return TileRoutines{kLanes<typename Format::Real>, kMaxVectors<Format>,
                        runs.winners ? find_routine<Format, kCanWin> : find_routine<Format, false>};
  });
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

TileRoutines extreme_routines(const Runs& runs) { return STW_DISPATCH(extreme_routines)(runs); }

}  // namespace stw::cpu::simd
#endif
