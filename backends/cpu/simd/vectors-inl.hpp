// Loads, stores and loops that the routines share. Highway includes this once for each target.
#if defined(STREWN_SIMD_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_VECTORS_INL
#undef STREWN_SIMD_VECTORS_INL
#else
#define STREWN_SIMD_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "cpu/numbers.hpp"
#include "cpu/simd/prefetch.hpp"
#include "cpu/simd/targets.hpp"

#undef STW_NATIVE_HALVES
#define STW_NATIVE_HALVES (HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2))

#ifndef STW_UNROLL
#define STW_UNROLL _Pragma("GCC unroll 32")
#define STW_INLINE __attribute__((always_inline))
#endif

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());

template <class D>
constexpr int64_t lanes_of(D /*d*/) {
  return hn::MaxLanes(D());
}

template <int64_t kValue>
using Constant = std::integral_constant<int64_t, kValue>;

// Loads elements of any floating-point type as the lanes of `d`.
template <class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* from) {
  if constexpr (!kIsHalf<T>) {
    return hn::LoadU(d, from);
  } else if constexpr (std::is_same_v<T, Bfloat>) {
    const auto bits = hn::LoadU(hn::Rebind<uint16_t, D>(), &from->bits);
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::Rebind<uint32_t, D>(), bits)));
  } else {
#if STW_NATIVE_HALVES
    const hn::Rebind<hwy::float16_t, D> halves;
    return hn::PromoteTo(d, hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(from)));
#else
    // Highway's emulation loses infinities.
    float lanes[hn::MaxLanes(D())];
    for (int64_t i = 0; i < lanes_of(d); ++i) lanes[i] = widen(from[i]);
    return hn::LoadU(d, lanes);
#endif
  }
}

// Stores lanes, rounded to nearest even, which Highway's own bf16 conversion does not do.
template <class D, class T>
HWY_INLINE void store(hn::Vec<D> values, D d, T* to) {
  if constexpr (!kIsHalf<T>) {
    hn::StoreU(values, d, to);
  } else if constexpr (std::is_same_v<T, Bfloat>) {
    const hn::Rebind<uint32_t, D> words;
    const hn::Rebind<uint16_t, D> halves;
    const auto bits = hn::BitCast(words, values);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const auto rounded = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(values)),
                                        hn::Or(bits, hn::Set(words, 0x400000)),
                                        hn::Add(hn::Add(bits, odd), hn::Set(words, 0x7fff)));
    const auto top = hn::BitCast(hn::Rebind<int32_t, D>(), hn::ShiftRight<16>(rounded));
    hn::StoreU(hn::DemoteTo(halves, top), halves, &to->bits);
  } else {
#if STW_NATIVE_HALVES
    const hn::Rebind<hwy::float16_t, D> halves;
    hn::StoreU(hn::DemoteTo(halves, values), halves, reinterpret_cast<hwy::float16_t*>(to));
#else
    float lanes[hn::MaxLanes(D())];
    hn::StoreU(values, d, lanes);
    for (int64_t i = 0; i < lanes_of(d); ++i) to[i] = round_to_half(lanes[i]);
#endif
  }
}

// Stores f64 lanes as f32. Highway's emulation would turn infinities into the largest f32.
template <class D>
HWY_INLINE void store_as_floats(hn::Vec<D> values, D d, float* to) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  double lanes[hn::MaxLanes(D())];
  hn::StoreU(values, d, lanes);
  std::copy_n(lanes, lanes_of(d), to);
#else
  const hn::Rebind<float, decltype(d)> floats;
  hn::StoreU(hn::DemoteTo(floats, values), floats, to);
#endif
}

// The first `count` lanes, with `rest` in the others. Neither touches memory past them.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !HWY_IS_ASAN
template <class D, class T = hn::TFromD<D>>
HWY_INLINE hn::Vec<D> load_first(D d, const T* from, int64_t count, T rest = 0) {
  const auto mask = hn::FirstN(d, static_cast<size_t>(count));
  return hn::IfThenElse(mask, hn::MaskedLoad(mask, d, from), hn::Set(d, rest));
}

template <class D, class T = hn::TFromD<D>>
HWY_INLINE void store_first(hn::Vec<D> values, D d, T* to, int64_t count) {
  hn::BlendedStore(values, hn::FirstN(d, static_cast<size_t>(count)), d, to);
}
#else
template <class D, class T = hn::TFromD<D>>
HWY_INLINE hn::Vec<D> load_first(D d, const T* from, int64_t count, T rest = 0) {
  T lanes[hn::MaxLanes(D())];
  for (int64_t i = 0; i < lanes_of(d); ++i) lanes[i] = i < count ? from[i] : rest;
  return hn::LoadU(d, lanes);
}

template <class D, class T = hn::TFromD<D>>
HWY_INLINE void store_first(hn::Vec<D> values, D d, T* to, int64_t count) {
  T lanes[hn::MaxLanes(D())];
  hn::StoreU(values, d, lanes);
  for (int64_t i = 0; i < lanes_of(d); ++i) {
    if (i < count) to[i] = lanes[i];
  }
}
#endif

template <class D>
HWY_INLINE hn::TFromD<D> sum_of(D d, hn::Vec<D> values) {
  return hn::GetLane(hn::SumOfLanes(d, values));
}

// The greater of the two, where a NaN wins and `best` keeps a tie.
template <class V>
HWY_INLINE V greater_of(V best, V value) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  const V greater = hn::Max(value, best);  // gives the second, unless the first is above it
#else
  const V greater = hn::IfThenElse(hn::Gt(value, best), value, best);
#endif
  return hn::IfThenElse(hn::Eq(value, value), greater, value);
}

// Calls `visit(d, i)` on whole vectors, and then on ever narrower ones for the rest.
template <class T, int64_t kWidth = kLanes<T>, class Visit>
HWY_INLINE void for_each_vector(int64_t count, const Visit& visit, int64_t i = 0) {
  if constexpr (kWidth == kLanes<T>) {
    for (; i + kWidth <= count; i += kWidth) visit(hn::ScalableTag<T>(), i);
  } else if (i + kWidth <= count) {
    visit(hn::CappedTag<T, kWidth>(), i);
    i += kWidth;
  }
  if constexpr (kWidth > 1) {
    if (i < count) for_each_vector<T, kWidth / 2>(count, visit, i);
  }
}

// Calls `visit` with the power of two h, at most kMax, for which h <= size <= 2h. A first and a
// last stretch of h then cover the size without masks, overlapping where they must.
template <int64_t kMax, class Visit>
HWY_INLINE void with_half_size(int64_t size, const Visit& visit) {
  if constexpr (kMax > 1) {
    if (size <= kMax) return with_half_size<kMax / 2>(size, visit);
  }
  visit(Constant<kMax>());
}

template <class T>
HWY_INLINE T dot(const T* a, const T* b, int64_t count) {
  const hn::ScalableTag<T> d;
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  int64_t i = 0;
  for (; i + 2 * kLanes<T> <= count; i += 2 * kLanes<T>) {
    even = hn::MulAdd(load(d, a + i), load(d, b + i), even);
    odd = hn::MulAdd(load(d, a + i + kLanes<T>), load(d, b + i + kLanes<T>), odd);
  }
  for (; i < count; i += kLanes<T>) {
    const int64_t rest = std::min(count - i, kLanes<T>);
    even = hn::MulAdd(load_first(d, a + i, rest), load_first(d, b + i, rest), even);
  }
  return sum_of(d, hn::Add(even, odd));
}

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
