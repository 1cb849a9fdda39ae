// How the loops of a search go from lanes to rows. Highway includes this once for each target.
#if defined(STREWN_SIMD_SEARCH_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_SEARCH_LANES_INL
#undef STREWN_SIMD_SEARCH_LANES_INL
#else
#define STREWN_SIMD_SEARCH_LANES_INL
#endif

#include "cpu/simd/search.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

// On x86 before AVX2, the size of the code counts for more than its speed.
constexpr bool kIsCompact = kLanes<float> == 1 || (HWY_ARCH_X86 && HWY_TARGET > HWY_AVX2);

// For a mask with a lane for each row.
template <class D>
HWY_INLINE RowSet rows_of(D d, hn::Mask<D> mask) {
  uint8_t bytes[8];
  hn::StoreMaskBits(d, mask, bytes);
  std::conditional_t<(hn::MaxLanes(D()) > 8), uint16_t, uint8_t> bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}

template <class D>
HWY_INLINE auto fold_to_four_lanes(D /*d*/, hn::Vec<D> values) {
  if constexpr (hn::MaxLanes(D()) <= 4) {
    return values;
  } else {
    const hn::Half<D> half;
    return fold_to_four_lanes(half, hn::Add(hn::LowerHalf(values), UpperHalf(half, values)));
  }
}

// Stores the sum of each vector's lanes. All are added in the same order.
template <class D, size_t kCount, class T = hn::TFromD<D>>
HWY_INLINE void store_sums(D d, const hn::Vec<D> (&totals)[kCount], T* sums) {
  if constexpr (kCount == 4 && sizeof(T) == 4) {
    const auto add_pairs = [d](auto a, auto b) STW_INLINE {
      return hn::Add(InterleaveLower(d, a, b), InterleaveUpper(d, a, b));
    };
    const auto all = add_pairs(add_pairs(totals[0], totals[2]), add_pairs(totals[1], totals[3]));
    hn::StoreU(fold_to_four_lanes(d, all), hn::CappedTag<T, 4>(), sums);
  } else {
    STW_UNROLL
    for (size_t i = 0; i < kCount; ++i) sums[i] = sum_of(d, totals[i]);
  }
}

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
