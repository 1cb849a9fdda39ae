// Sums and extremes of adjacent elements.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/reductions.cpp"
#include <hwy/foreach_target.h>

#include "cpu/read_ahead.hpp"
#include "cpu/simd/reductions.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

template <class T, class Total>
void add_to_totals_as(const T* values, int64_t rows, int64_t width, Total* __restrict totals) {
  // Narrow rows are added several side by side, which fills the vectors.
  constexpr int64_t kSideBySide = 32;
  int64_t row = 0;
  if (width < kSideBySide && kSideBySide % width == 0 && rows * width >= 2 * kSideBySide) {
    Total lanes[kSideBySide] = {};
    for (const int64_t step = kSideBySide / width; row + step <= rows; row += step) {
      for (int64_t i = 0; i < kSideBySide; ++i)
        lanes[i] = plus<Total>(lanes[i], values[row * width + i]);
    }
    for (int64_t half = kSideBySide / 2; half >= width; half /= 2) {
      for (int64_t i = 0; i < half; ++i) lanes[i] = plus(lanes[i], lanes[half + i]);
    }
    for (int64_t i = 0; i < width; ++i) totals[i] = plus(totals[i], lanes[i]);
  }
  for (; row < rows; ++row) {
    for (int64_t i = 0; i < width; ++i) totals[i] = plus<Total>(totals[i], values[row * width + i]);
  }
}

void add_to_totals(const void* values, stw_dtype dtype, int64_t rows, int64_t width, void* totals) {
  with_compute_type(dtype, [&]<class T>(T) {
    using Total = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
    add_to_totals_as(static_cast<const T*>(values), rows, width, static_cast<Total*>(totals));
  });
}

template <class D>
HWY_INLINE auto load_as_doubles(D d, const float* from) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), from));
}

HWY_INLINE double sum_adjacent(const float* values, int64_t count) {
  const hn::ScalableTag<double> d;
  auto even = hn::Zero(d), odd = hn::Zero(d);
  int64_t i = 0;
  for (; i + 2 * kLanes<double> <= count; i += 2 * kLanes<double>) {
    even = hn::Add(even, load_as_doubles(d, values + i));
    odd = hn::Add(odd, load_as_doubles(d, values + i + kLanes<double>));
  }
  if (i + kLanes<double> <= count)
    even = hn::Add(even, load_as_doubles(d, values + std::exchange(i, i + kLanes<double>)));
  double total = i > 0 ? sum_of(d, hn::Add(even, odd)) : 0;
  for (; i < count; ++i) total += values[i];
  return total;
}

void sum_short(const stw_sum_args& args, int64_t first, int64_t last) {
  const int64_t length = args.length, inner = args.inner;
  const double divisor = args.divisor;
  const float* values = static_cast<const float*>(args.data) + first * length * inner;
  float* out = static_cast<float*>(args.out) + first * inner;
  for (; first < last; ++first, values += length * inner, out += inner) {
    if (inner == 1) {
      const double total = sum_adjacent(values, length);
      *out = static_cast<float>(divisor == 1 ? total : total / divisor);
      continue;
    }
    for_each_vector<double>(inner, [&]<class D>(D d, int64_t i) STW_INLINE {
      auto total = hn::Zero(d);
      for (int64_t row = 0; row < length; ++row)
        total = hn::Add(total, load_as_doubles(d, values + row * inner + i));
      if (divisor != 1) total = hn::Div(total, hn::Set(d, divisor));
      store_as_floats(total, d, out + i);
    });
  }
}

template <class T>
void divide_rows_as(const RowMeans job) {
  for (int64_t row = 0; row < job.rows; ++row) {
    T* sums = reinterpret_cast<T*>(job.sums.row(row));
    const auto size = static_cast<T>(std::max(job.counts[row] + (job.one_more ? 1 : 0), 1U));
    for_each_vector<T>(job.width, [&](auto d, int64_t i) STW_INLINE {
      store(hn::Div(load(d, sums + i), hn::Set(d, size)), d, sums + i);
    });
  }
}

void divide_rows(const RowMeans& job) {
  job.dtype == STW_F32 ? divide_rows_as<float>(job) : divide_rows_as<double>(job);
}

// A min is the max of the values with their signs flipped.
template <class T>
HWY_INLINE auto sign_flip(stw_reduce reduce) {
  return hn::Set(hn::ScalableTag<T>(), reduce == STW_REDUCE_MIN ? T{-0.0} : T{0.0});
}

// The last vector overlaps the one before it.
template <class T>
int64_t find_extreme_as(const T* values, stw_reduce reduce, int64_t count) {
  const hn::ScalableTag<T> d;
  const auto flip = sign_flip<T>(reduce);
  const int64_t last = count - kLanes<T>;
  auto best = hn::Xor(load(d, values + last), flip);
  auto nans = hn::IsNaN(best);
  for (int64_t i = 0; i < last; i += kLanes<T>) {
    const auto value = hn::Xor(load(d, values + i), flip);
    best = hn::Max(best, value);
    nans = hn::Or(nans, hn::IsNaN(value));
  }
  const bool numbers = hn::AllFalse(d, nans);
  best = hn::Xor(hn::MaxOfLanes(d, best), flip);
  for (int64_t i = 0;; i = std::min(i + kLanes<T>, last)) {
    const auto value = load(d, values + i);
    const auto found = numbers ? hn::Eq(value, best) : hn::IsNaN(value);
    if (i == last || !hn::AllFalse(d, found))
      return i + std::max<int64_t>(hn::FindFirstTrue(d, found), 0);
  }
}

int64_t find_integer_extreme(const int64_t* values, stw_reduce reduce, int64_t count) {
  const int64_t flip = reduce == STW_REDUCE_MIN ? -1 : 0;
  int64_t best = INT64_MIN;
  for (int64_t i = 0; i < count; ++i) best = std::max(best, values[i] ^ flip);
  return std::find(values, values + count, best ^ flip) - values;
}

int64_t find_extreme(const void* values, stw_dtype dtype, stw_reduce reduce, int64_t count) {
  if (dtype == STW_I64)
    return find_integer_extreme(static_cast<const int64_t*>(values), reduce, count);
  return dtype == STW_F32 ? find_extreme_as(static_cast<const float*>(values), reduce, count)
                          : find_extreme_as(static_cast<const double*>(values), reduce, count);
}

template <class T>
int64_t count_worse_as(const T* values, int64_t count, T bar, stw_reduce best) {
  const hn::ScalableTag<T> d;
  const auto flip = sign_flip<T>(best);
  const auto bars = hn::Xor(hn::Set(d, bar), flip);
  int64_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) {
    prefetch_ahead_of(values + i);
    if (!hn::AllTrue(d, hn::Lt(hn::Xor(load(d, values + i), flip), bars))) break;
  }
  return i;
}

int64_t count_worse(const stw_ordering& ordering, const void* values, int64_t count,
                    const void* bar) {
  const auto run = [&]<class T>(const T* typed) {
    return count_worse_as(typed, count, *static_cast<const T*>(bar),
                          ordering.descending ? STW_REDUCE_MAX : STW_REDUCE_MIN);
  };
  return ordering.dtype == STW_F32 ? run(static_cast<const float*>(values))
                                   : run(static_cast<const double*>(values));
}

// After the first few rows a new extreme is rare, so its lanes are visited one by one.
template <class T>
void keep_extremes_as(const ColumnExtremes job) {
  const hn::ScalableTag<T> d;
  const auto flip = sign_flip<T>(job.reduce);
  T* best = static_cast<T*>(job.best);
  for (int64_t start = 0; start < job.width; start += kLanes<T>) {
    const int64_t i = std::min(start, job.width - kLanes<T>);
    const auto value = load(d, static_cast<const T*>(job.values) + i);
    const auto held = load(d, best + i);
    const auto kept = hn::Or(hn::Le(hn::Xor(value, flip), hn::Xor(held, flip)), hn::IsNaN(held));
    if (hn::AllTrue(d, kept)) continue;
    store(hn::IfThenElse(kept, held, value), d, best + i);
    uint8_t bytes[8] = {};
    hn::StoreMaskBits(d, hn::Not(kept), bytes);
    for (unsigned lanes = bytes[0] | bytes[1] << 8; lanes != 0; lanes &= lanes - 1) {
      job.positions[i + std::countr_zero(lanes)] = job.position;
    }
  }
}

void keep_extremes(const ColumnExtremes& job) {
  job.dtype == STW_F32 ? keep_extremes_as<float>(job) : keep_extremes_as<double>(job);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void add_to_totals(const void* values, stw_dtype dtype, int64_t rows, int64_t width, void* totals) {
  STW_DISPATCH(add_to_totals)(values, dtype, rows, width, totals);
}

void sum_short(const stw_sum_args& args, int64_t first, int64_t last) {
  STW_DISPATCH(sum_short)(args, first, last);
}

int64_t find_extreme(const void* values, stw_dtype dtype, stw_reduce reduce, int64_t count) {
  return STW_DISPATCH(find_extreme)(values, dtype, reduce, count);
}

int64_t count_worse(const stw_ordering& ordering, const void* values, int64_t count,
                    const void* bar) {
  return STW_DISPATCH(count_worse)(ordering, values, count, bar);
}

void divide_rows(const RowMeans& job) { STW_DISPATCH(divide_rows)(job); }
void keep_extremes(const ColumnExtremes& job) { STW_DISPATCH(keep_extremes)(job); }

}  // namespace stw::cpu::simd
#endif
