// Loops over adjacent elements.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.hpp"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

template <class From, class To>
void convert_floats(const From* from, To* to, int64_t count) {
  for_each_vector<float>(
      count, [&](auto d, int64_t i) STW_INLINE { store(load(d, from + i), d, to + i); });
}

void widen_halves(const void* from, stw_dtype dtype, float* to, int64_t count) {
  if (dtype == STW_F16) return convert_floats(static_cast<const Half*>(from), to, count);
  convert_floats(static_cast<const Bfloat*>(from), to, count);
}

void round_to_halves(const float* from, void* to, stw_dtype dtype, int64_t count) {
  if (dtype == STW_F16) return convert_floats(from, static_cast<Half*>(to), count);
  convert_floats(from, static_cast<Bfloat*>(to), count);
}

// Results near the subnormal range are 0: arithmetic on those is a hundred times slower.
template <class D, class V>
HWY_INLINE V exponential(D d, V x) {
  using T = hn::TFromD<D>;
  const auto tiny = hn::Lt(x, hn::Set(d, sizeof(T) == 4 ? -69 : -690));
  const auto ordinary = hn::Le(x, hn::Set(d, sizeof(T) == 4 ? T(88.72) : T(709.78)));
  const auto result = hn::IfThenZeroElse(tiny, hn::Exp(d, hn::IfThenZeroElse(tiny, x)));
  return hn::IfThenElse(ordinary, result, hn::Mul(x, hn::Set(d, std::numeric_limits<T>::max())));
}

template <class T>
void map_as(stw_map_function function, const void* const* inputs, T* __restrict out,
            int64_t count) {
  const T* a = static_cast<const T*>(inputs[0]);
  const T* b = static_cast<const T*>(inputs[1]);
  const T* c = static_cast<const T*>(inputs[2]);
  const auto each = [&](auto formula) STW_INLINE {
    for (int64_t i = 0; i < count; ++i) out[i] = formula(i);
  };
  const auto pick = [](bool first, T x, T y) STW_INLINE { return first ? x : y; };

  switch (function) {
    case STW_MAP_ADD:
      return each([&](int64_t i) { return plus(a[i], b[i]); });
    case STW_MAP_SUBTRACT:
      return each([&](int64_t i) { return plus(a[i], times(b[i], T{-1})); });
    case STW_MAP_MULTIPLY:
      return each([&](int64_t i) { return times(a[i], b[i]); });
    case STW_MAP_RELU:
      return each([&](int64_t i) { return pick(a[i] <= 0, 0, a[i]); });
    case STW_MAP_RELU_GRADIENT:
      return each([&](int64_t i) { return pick(a[i] <= 0, 0, b[i]); });
    case STW_MAP_SELECT:
      return each([&](int64_t i) { return pick(a[i] != 0, b[i], c[i]); });
    case STW_MAP_DIFFERS:
      return each([&](int64_t i) {
        const T if_nan = pick(std::isnan(b[i]), 0, 1);
        return pick(std::isnan(a[i]), if_nan, pick(a[i] != b[i], 1, 0));
      });
    default:
      break;
  }
  if constexpr (std::is_integral_v<T>) {
    each([&](int64_t i) { return a[i] / b[i] - (a[i] % b[i] < 0); });
  } else {
    if (function == STW_MAP_DIVIDE) return each([&](int64_t i) { return a[i] / b[i]; });
    const hn::ScalableTag<T> d;
    for (int64_t i = 0; i < count; i += kLanes<T>) {
      const int64_t rest = std::min(count - i, kLanes<T>);
      store_first(exponential(d, load_first(d, a + i, rest)), d, out + i, rest);
    }
  }
}

void map(stw_map_function function, stw_dtype dtype, const void* const* inputs, void* out,
         int64_t count) {
  with_compute_type(dtype,
                    [&]<class T>(T) { map_as(function, inputs, static_cast<T*>(out), count); });
}

template <class T, class Total>
void add_to_totals_as(const T* values, int64_t rows, int64_t width, Total* __restrict totals) {
  // Narrow rows are added several side by side, which fills the vectors.
  constexpr int64_t kSideBySide = 32;
  int64_t row = 0;
  if (kSideBySide % width == 0 && rows * width >= 2 * kSideBySide) {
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

template <class T>
void softmax_as(const Softmax job) {
  constexpr T kLeast = -std::numeric_limits<T>::infinity();
  const hn::ScalableTag<T> d;
  const int64_t whole = job.width / kLanes<T> * kLanes<T>;
  const int64_t rest = job.width - whole;
  for (int64_t row = 0; row < job.rows; ++row) {
    const T* data = static_cast<const T*>(job.data) + row * job.width;
    T* out = job.out ? static_cast<T*>(job.out) + row * job.width : nullptr;
    const auto tail = load_first(d, data + whole, rest, kLeast);
    auto most = tail;
    for (int64_t i = 0; i < whole; i += kLanes<T>) most = hn::Max(most, load(d, data + i));
    most = hn::MaxOfLanes(d, most);

    const auto last = exponential(d, hn::Sub(tail, most));
    auto totals = last;
    for (int64_t i = 0; i < whole; i += kLanes<T>) {
      const auto power = exponential(d, hn::Sub(load(d, data + i), most));
      totals = hn::Add(totals, power);
      if (out) store(power, d, out + i);
    }
    const T total = sum_of(d, totals);
    if (out) {
      const auto factor = hn::Set(d, 1 / total);
      for (int64_t i = 0; i < whole; i += kLanes<T>)
        store(hn::Mul(load(d, out + i), factor), d, out + i);
      store_first(hn::Mul(last, factor), d, out + whole, rest);
    }
    if (!job.labels) continue;
    const int64_t label = job.labels[row];
    static_cast<T*>(job.losses)[row] = std::log(total) + (hn::GetLane(most) - data[label]);
    if (out) out[label] -= 1;
  }
}

void softmax(const Softmax& job) {
  job.dtype == STW_F32 ? softmax_as<float>(job) : softmax_as<double>(job);
}

Extent extent_of(const float* values, int64_t count) {
  if (count == 0) return {0, 0};
  const hn::ScalableTag<float> d;
  auto low = hn::Set(d, values[0]);
  auto high = low;
  auto poison = hn::Zero(d);  // turns NaN with the first value that is not finite
  for (int64_t i = 0; i < count; i += kLanes<float>) {
    const auto value = load_first(d, values + i, std::min(count - i, kLanes<float>), values[0]);
    low = hn::Min(low, value);
    high = hn::Max(high, value);
    poison = hn::MulAdd(value, hn::Zero(d), poison);
  }
  if (const float sum = sum_of(d, poison); std::isnan(sum)) return {sum, sum};
  return {hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high))};
}

void encode(const float* values, int64_t count, float bias, float factor, float most,
            uint8_t* codes) {
  for_each_vector<float>(count, [&]<class D>(D d, int64_t i) STW_INLINE {
    const auto scaled = hn::Mul(hn::Sub(load(d, values + i), hn::Set(d, bias)), hn::Set(d, factor));
    const auto clamped = hn::Min(hn::Max(scaled, hn::Zero(d)), hn::Set(d, most));
    // Adding 2^23 rounds to even, and leaves the code in the lowest bits.
    const hn::Rebind<int32_t, D> words;
    const auto sum = hn::BitCast(words, hn::Add(clamped, hn::Set(d, 0x1p23F)));
    const hn::Rebind<uint8_t, D> bytes;
    hn::StoreU(hn::DemoteTo(bytes, hn::And(sum, hn::Set(words, 255))), bytes, codes + i);
  });
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void widen_halves(const void* from, stw_dtype dtype, float* to, int64_t count) {
  STW_DISPATCH(widen_halves)(from, dtype, to, count);
}

void round_to_halves(const float* from, void* to, stw_dtype dtype, int64_t count) {
  STW_DISPATCH(round_to_halves)(from, to, dtype, count);
}

void map(stw_map_function function, stw_dtype dtype, const void* const* inputs, void* out,
         int64_t count) {
  STW_DISPATCH(map)(function, dtype, inputs, out, count);
}

void add_to_totals(const void* values, stw_dtype dtype, int64_t rows, int64_t width, void* totals) {
  STW_DISPATCH(add_to_totals)(values, dtype, rows, width, totals);
}

void softmax(const Softmax& job) { STW_DISPATCH(softmax)(job); }

Extent extent_of(const float* values, int64_t count) {
  return STW_DISPATCH(extent_of)(values, count);
}

void encode(const float* values, int64_t count, float bias, float factor, float most,
            uint8_t* codes) {
  STW_DISPATCH(encode)(values, count, bias, factor, most, codes);
}

}  // namespace stw::cpu::simd
#endif
