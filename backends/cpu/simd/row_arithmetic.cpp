// Loops that add and multiply whole rows.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/row_arithmetic.cpp"
#include <hwy/foreach_target.h>

#include <bit>
#include <span>

#include "cpu/simd/cover-inl.hpp"
#include "cpu/simd/pipeline-inl.hpp"
#include "cpu/simd/pool.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// x86 CPUs without AVX2 are too few for more code.
constexpr bool kHasManyLoops = !HWY_ARCH_X86 || HWY_MAX_BYTES >= 32;

// `formula(d, total, value, i)` gives the new total for move i. `d` fits the width.
template <class D, class Width, class Formula>
HWY_NOINLINE int64_t combine_fitted(const RowMoves& moves, D d, Width width,
                                    const Formula formula) {
  using T = hn::TFromD<D>;
  return for_each_move<true>(moves, [&](char* to, const char* from, int64_t i) STW_INLINE {
    T* totals = reinterpret_cast<T*>(to);
    const T* row = reinterpret_cast<const T*>(from);
    cover(
        d, width,
        [&](auto tag, int64_t at)
            STW_INLINE { return formula(tag, load(tag, totals + at), load(tag, row + at), i); },
        [&](auto tag, int64_t at, auto total) STW_INLINE { store(total, tag, totals + at); });
  });
}

// A formula that `kIsCommon` gets a loop for each size of vector.
template <class T, bool kIsCommon = false, class Formula>
HWY_NOINLINE int64_t combine_each(const RowMoves& moves, const Formula formula) {
  const int64_t width = moves.row_bytes / int64_t{sizeof(T)};
  if constexpr (kIsCommon) {
    int64_t done = 0;
    with_fitting_vector<T>(
        width, [&](auto d) STW_INLINE { done = combine_fitted(moves, d, width, formula); });
    return done;
  }
  return for_each_move<false>(moves, [&](char* to, const char* from, int64_t i) STW_INLINE {
    T* totals = reinterpret_cast<T*>(to);
    const T* row = reinterpret_cast<const T*>(from);
    for_each_vector<T>(width, [&](auto d, int64_t at) STW_INLINE {
      store(formula(d, load(d, totals + at), load(d, row + at), i), d, totals + at);
    });
  });
}

// The sum in f32 is what most scatters are. It has loops of its own for rows of one vector, and
// where masks are cheap, for rows of part of one.
int64_t add_floats(const RowMoves& moves) {
  const auto add = [](auto, auto a, auto b, int64_t) STW_INLINE { return hn::Add(a, b); };
  const int64_t width = moves.row_bytes / 4;
  if (std::has_single_bit(static_cast<uint64_t>(width)) && width <= kLanes<float>) {
    int64_t done = 0;
    with_fitting_vector<float>(width, [&]<class D>(D d) STW_INLINE {
      done = combine_fitted(moves, d, Constant<lanes_of(D())>(), add);
    });
    return done;
  }
#if HWY_MAX_BYTES == 64 && !HWY_IS_ASAN
  if (width < 8) {
    const hn::CappedTag<float, 8> d;
    const auto mask = hn::FirstN(d, static_cast<size_t>(width));
    return for_each_move<true>(moves, [&](char* to, const char* from, int64_t) STW_INLINE {
      auto* totals = reinterpret_cast<float*>(to);
      const auto row = hn::MaskedLoad(mask, d, reinterpret_cast<const float*>(from));
      hn::BlendedStore(hn::Add(hn::MaskedLoad(mask, d, totals), row), mask, d, totals);
    });
  }
#endif
  return combine_each<float, kHasManyLoops>(moves, add);
}

template <class T>
int64_t combine_rows_as(const RowMoves& moves, stw_reduce reduce, const T* scales) {
  constexpr bool kIsCommon = kHasManyLoops && sizeof(T) == 4;
  if (scales) {
    return combine_each<T, kIsCommon>(
        moves, [=](auto d, auto total, auto value, int64_t i)
                   STW_INLINE { return hn::MulAdd(hn::Set(d, scales[i]), value, total); });
  }
  switch (reduce) {
    case STW_REDUCE_SUM:
      if constexpr (sizeof(T) == 4)
        return add_floats(moves);
      else
        return combine_each<T>(
            moves, [](auto, auto a, auto b, int64_t) STW_INLINE { return hn::Add(a, b); });
    case STW_REDUCE_PROD:
      return combine_each<T>(
          moves, [](auto, auto a, auto b, int64_t) STW_INLINE { return hn::Mul(a, b); });
    case STW_REDUCE_MAX:
      return combine_each<T, kIsCommon>(
          moves, [](auto, auto a, auto b, int64_t) STW_INLINE { return greater_of(a, b); });
    default:
      return combine_each<T>(moves, [](auto, auto a, auto b, int64_t) STW_INLINE {
        return hn::Neg(greater_of(hn::Neg(a), hn::Neg(b)));
      });
  }
}

bool all_to_one_row(const RowMoves& moves) {
  const int64_t* rows = moves.to_rows;
  return moves.count > 8 && moves.count <= std::ssize(kCounting) &&
         rows[0] == rows[moves.count - 1] && static_cast<uint64_t>(rows[0]) < moves.limit &&
         std::memcmp(rows, rows + 1, static_cast<size_t>(moves.count - 1) * sizeof *rows) == 0;
}

// Moves that all go to one row would each wait for the store before. Pooling keeps the sum in
// registers, and gives the same bits.
int64_t combine_rows(const RowMoves& moves, stw_dtype dtype, stw_reduce reduce,
                     const void* scales) {
  if (reduce != STW_REDUCE_PROD && all_to_one_row(moves)) {
    const int64_t bounds[] = {0, moves.count};
    simd::pool_runs({.from = moves.from,
                     .dtype = dtype,
                     .width = moves.row_bytes / size_of(dtype),
                     .rows = moves.from_rows ? moves.from_rows : kCounting.data(),
                     .weights = scales,
                     .member_count = moves.count,
                     .bounds = bounds,
                     .count = 1,
                     .reduce = reduce,
                     .from_out = true,
                     .out = moves.to.row(moves.to_rows[0]),
                     .out_stride = 0});
    return moves.count;
  }
  if (dtype == STW_F32) return combine_rows_as(moves, reduce, static_cast<const float*>(scales));
  return combine_rows_as(moves, reduce, static_cast<const double*>(scales));
}

void scale_rows(const float* values, const float* factors, int64_t rows, int64_t width,
                float* out) {
  if (width == 0) return;
  with_fitting_vector<float>(width, [&](auto d) STW_INLINE {
    for (int64_t row = 0; row < rows; ++row, values += width, out += width) {
      cover(
          d, width,
          [&, factor = factors[row]](auto tag, int64_t i)
              STW_INLINE { return hn::Mul(load(tag, values + i), hn::Set(tag, factor)); },
          [&](auto tag, int64_t i, auto scaled) STW_INLINE { store(scaled, tag, out + i); });
    }
  });
}

template <class T>
void add_repeats_as(const RepeatSums job) {
  const auto add = [&](auto width) STW_INLINE {
    const auto add_member = [&](const Repeat& repeat, const char* total, char* sum) STW_INLINE {
      const char* value = kAllMemory.row(job.member_addresses[repeat.member]);
      for_each_vector<T>(width, [&](auto d, int64_t i) STW_INLINE {
        store(hn::Add(load(d, reinterpret_cast<const T*>(total) + i),
                      load(d, reinterpret_cast<const T*>(value) + i)),
              d, reinterpret_cast<T*>(sum) + i);
      });
    };
    char* const sums = static_cast<char*>(job.sums);
    const uint64_t row_bytes = width * sizeof(T);
    if (!job.addresses) {
      for (const Repeat repeat : std::span(job.repeats, job.count))
        add_member(repeat, sums + repeat.row * row_bytes, sums + repeat.row * row_bytes);
      return;
    }
    const auto first = static_cast<uint64_t>(reinterpret_cast<intptr_t>(sums));
    uint64_t used = 0;
    for (const Repeat repeat : std::span(job.repeats, job.count)) {
      // A row's first repeat takes the next free sum. Without a branch, which would often miss.
      const int64_t address = job.addresses[repeat.row];
      const uint64_t offset = static_cast<uint64_t>(address) - first,
                     place = std::min(offset, used);
      used += row_bytes & -static_cast<uint64_t>(offset >= used);
      job.addresses[repeat.row] = static_cast<int64_t>(first + place);
      add_member(repeat, kAllMemory.row(address), sums + place);
    }
  };
  job.width == 1 ? add(Constant<1>()) : add(job.width);
}

void add_repeats(const RepeatSums& job) {
  job.dtype == STW_F32 ? add_repeats_as<float>(job) : add_repeats_as<double>(job);
}

template <class T>
void dot_rows_as(const RowDots job) {
  const int64_t bytes = std::min(job.width * int64_t{sizeof(T)}, kLongestPrefetch);
  pipeline(
      job.count, rows_ahead(bytes),
      [&](int64_t i) STW_INLINE { prefetch(job.a.row(job.a_rows[i]), bytes); },
      [&](int64_t i) STW_INLINE {
        static_cast<T*>(job.out)[i] =
            (job.a_rows[i] | job.b_rows[i]) < 0
                ? 0
                : dot(reinterpret_cast<const T*>(job.a.row(job.a_rows[i])),
                      reinterpret_cast<const T*>(job.b.row(job.b_rows[i])), job.width);
        return true;
      });
}

void dot_rows(const RowDots& job) {
  job.dtype == STW_F32 ? dot_rows_as<float>(job) : dot_rows_as<double>(job);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void add_repeats(const RepeatSums& job) { STW_DISPATCH(add_repeats)(job); }
void dot_rows(const RowDots& job) { STW_DISPATCH(dot_rows)(job); }

void scale_rows(const float* values, const float* factors, int64_t rows, int64_t width,
                float* out) {
  STW_DISPATCH(scale_rows)(values, factors, rows, width, out);
}

int64_t combine_rows(const RowMoves& moves, stw_dtype dtype, stw_reduce reduce,
                     const void* scales) {
  return STW_DISPATCH(combine_rows)(moves, dtype, reduce, scales);
}

}  // namespace stw::cpu::simd
#endif
