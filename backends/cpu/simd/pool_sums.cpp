// The sums and means of runs of rows.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pool_sums.cpp"
#include <hwy/foreach_target.h>

#include <span>

#include "contract/rounding.hpp"
#include "cpu/simd/cover-inl.hpp"
#include "cpu/simd/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// Totals take all but a few of the 32 or 16 registers where a second pass over the ids would show.
// NEON has 32 too, and needs half to load into. Formats and CPUs that are seldom used get less
// code, and more passes.
template <class Format>
constexpr int64_t kMaxVectors = []() -> int64_t {
  constexpr bool kMany = HWY_MAX_BYTES == 64;
  if (HWY_ARCH_X86 && HWY_MAX_BYTES < 32) return std::is_same_v<Format, Plain<float>> ? 4 : 2;
  if (std::is_same_v<Format, Plain<float>>) return kMany ? 16 : 14;
  if (std::is_same_v<Format, Plain<Half>>) return kMany ? 16 : 12;
  if (std::is_same_v<Format, Quantized<8>>) return kMany ? 24 : 12;
  if (std::is_same_v<Format, Quantized<4>>) return kMany ? 12 : 5;
  return 8;
}();

// Simple jobs have routines of their own where every instruction shows: in f32, and in narrow
// tiles.
template <class Format>
constexpr int64_t kMaxSimpleVectors = []() -> int64_t {
  if (HWY_ARCH_WASM) return kMaxVectors<Format>;
  if (kMaxVectors<Format> <= 8 || Format::kPlanes > 1) return 0;
  return std::is_same_v<Format, Plain<float>> ? kMaxVectors<Format> : 4;
}();

template <class Format, bool kSimple, class Shape>
HWY_INLINE void write_sums(const Shape& tile, const typename Shape::Totals& totals,
                           const TileJob& job, char* out) {
  using Real = typename Format::Real;
  constexpr int64_t kWidth = lanes_of(typename Shape::D());
  auto* sums = reinterpret_cast<Real*>(out);
  if constexpr (std::is_same_v<Format, Plain<Half>>) {
    if (HWY_LIKELY(job.store == Store::kAsHalves))
      return tile.write(totals, reinterpret_cast<Half*>(out), job.cells);
  }
  if constexpr (!kSimple && Format::kPlanes == 1 && std::is_same_v<Real, float> && kWidth >= 8 &&
                kWidth == kLanes<Real>) {
    if (HWY_UNLIKELY(job.store == Store::kStreaming)) {
      STW_UNROLL
      for (int64_t i = 0; i < Shape::kTotals; ++i)
        hn::Stream(totals[i], typename Shape::D(), sums + i * kWidth);
      return;
    }
  }
  tile.write(totals, sums, job.cells);
}

template <class Format, int64_t kWidth, int64_t kVectors, bool kSimple>
HWY_FLATTEN bool sum_tile(const TileJob& job) {
  using Real = typename Format::Real;
  using Shape = Tile<Format, kWidth, kVectors>;
  constexpr bool kQuantized = Format::kTrailerBytes > 0;
  // For the high halves of bytes it sums the whole bytes, and takes the low halves out at the end.
  constexpr bool kPaired = Format::kPlanes == 2;
  const Shape tile(job);
  const typename Shape::D d;
  const auto* weights = static_cast<const Real*>(job.weights);
  const int64_t weight_mask = job.weight_mask;
  const int64_t* bound = job.first_bound;
  int64_t member = *bound;
  char* out = job.out.row(0);
  bool took_all = true;

  do {
    typename Shape::Totals totals;
    const auto set_each = [&](const auto& value) STW_INLINE {
      STW_UNROLL
      for (int64_t i = 0; i < Shape::kTotals; ++i) totals[i] = value(i);
    };
    const auto* sums = reinterpret_cast<const Real*>(out);
    if (!kSimple && !kQuantized && HWY_UNLIKELY(job.from_out)) {
      set_each([&](int64_t i) STW_INLINE { return load(d, sums + tile.cell_of(i)); });
    } else {
      set_each([&](int64_t) STW_INLINE { return hn::Zero(d); });
    }

    Real bias = 0;  // what quantised rows add to all their columns alike
    const auto add_member = [&]() STW_INLINE {
      if (HWY_UNLIKELY(tile.is_dropped(member))) {
        took_all = false;
        return;
      }
      const char* row = tile.row(member);
      Real factor = kSimple ? 1 : weights[member & weight_mask];
      if constexpr (kQuantized) {
        const auto trailer = Format::trailer(tile.trailer(row));
        bias += factor * trailer.bias;
        factor *= trailer.scale;
      }
      set_each([&](int64_t i) STW_INLINE {
        const auto value = tile.read(row, i, kWholeBytes);
        return kSimple && !kQuantized ? hn::Add(totals[i], value)
                                      : hn::MulAdd(hn::Set(d, factor), value, totals[i]);
      });
    };
    const int64_t end = *++bound;
    // Narrow rows have a second loop, where a jump around the prefetch would show.
    if constexpr (kSimple && Shape::kTotals <= 4) {
      for (const int64_t stop = std::min(end, job.fetch_until); member < stop; ++member) {
        tile.fetch_now(member);
        add_member();
      }
      for (; member < end; ++member) add_member();
    } else {
      for (; member < end; ++member) {
        tile.fetch(member);
        add_member();
      }
    }
    STW_UNROLL
    for (int64_t i = 1; kPaired && i < Shape::kTotals; i += 2)
      totals[i] = hn::Mul(hn::Sub(totals[i], totals[i - 1]), hn::Set(d, Real{1} / 16));
    if (kQuantized)
      set_each([&](int64_t i) STW_INLINE { return hn::Add(totals[i], hn::Set(d, bias)); });

    write_sums<Format, kSimple>(tile, totals, job, out);
    out += job.out.stride;
  } while (bound != job.last_bound);
  return took_all;
}

template <class Format, int64_t kWidth, int64_t... kLess>
TileRoutine routine_among(int64_t vectors, bool is_simple,
                          std::integer_sequence<int64_t, kLess...>) {
  static constexpr TileRoutine kRoutines[][2] = {
      {sum_tile<Format, kWidth, kLess + 1, false>,
       sum_tile<Format, kWidth, kLess + 1, (kLess < kMaxSimpleVectors<Format>)>}...};
  return kRoutines[vectors - 1][is_simple];
}

template <class Format, int64_t kWidth = kLanes<typename Format::Real>>
TileRoutine find_routine(int64_t cells, bool is_simple) {
  constexpr bool kFull = kWidth == kLanes<typename Format::Real>;
  if constexpr (kWidth > 1 + Format::kSpareCells) {
    if (cells + Format::kSpareCells < kWidth)
      return find_routine<Format, kWidth / 2>(cells, is_simple);
  }
  constexpr int64_t kCount = kFull ? kMaxVectors<Format> : kWidth > 1 + Format::kSpareCells ? 2 : 1;
  return routine_among<Format, kWidth>(divide_up(cells, kWidth), is_simple,
                                       std::make_integer_sequence<int64_t, kCount>());
}

TileRoutines sum_routines(const Runs& runs) {
  return with_format(runs.dtype, runs.bits, []<class Format>(Format) {
    return TileRoutines{kLanes<typename Format::Real>, kMaxVectors<Format>, find_routine<Format>};
  });
}

template <class Real>
void finish_sums_as(const Runs& runs, bool took_all) {
  for (int64_t run = 0; run < runs.count; ++run) {
    const std::span rows(runs.rows + (runs.bounds[run] - runs.first_member),
                         runs.bounds[run + 1] - runs.bounds[run]);
    const auto is_taken = [&](int64_t row) { return static_cast<uint64_t>(row) < runs.limit; };
    const int64_t taken =
        took_all ? std::ssize(rows) : std::count_if(rows.begin(), rows.end(), is_taken);
    const auto size = static_cast<Real>(taken + runs.from_out);
    Real* out = static_cast<Real*>(runs.out) + run * runs.out_stride;
    if (runs.sizes) static_cast<Real*>(runs.sizes)[run] = size;
    if (size == 0) {
      std::fill_n(out, runs.width, static_cast<Real>(runs.fill_value));
    } else if (runs.reduce == STW_REDUCE_MEAN) {
      with_fitting_vector<Real>(runs.width, [&](auto d) STW_INLINE {
        cover(
            d, runs.width,
            [&](auto tag, int64_t i)
                STW_INLINE { return hn::Div(load(tag, out + i), hn::Set(tag, size)); },
            [&](auto tag, int64_t i, auto mean) STW_INLINE { store(mean, tag, out + i); });
      });
    }
  }
}

void finish_sums(const Runs& runs, bool took_all) {
  runs.compute_type() == STW_F64 ? finish_sums_as<double>(runs, took_all)
                                 : finish_sums_as<float>(runs, took_all);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

TileRoutines sum_routines(const Runs& runs) { return STW_DISPATCH(sum_routines)(runs); }
void finish_sums(const Runs& runs, bool took_all) { STW_DISPATCH(finish_sums)(runs, took_all); }

}  // namespace stw::cpu::simd
#endif
