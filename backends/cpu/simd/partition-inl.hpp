// Moves some lanes of a vector to its front. Highway 1.0's own Compress copies its table to the
// stack on every call, which costs fifty times what the move does.
#if defined(STREWN_SIMD_PARTITION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_PARTITION_INL
#undef STREWN_SIMD_PARTITION_INL
#else
#define STREWN_SIMD_PARTITION_INL
#endif

#include <array>

#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

// For each mask of 8 lanes: the picked ones and then the others, one lane's number a byte.
inline constexpr auto kLaneOrders = [] {
  std::array<uint64_t, 256> orders{};
  for (uint64_t mask = 0; mask < orders.size(); ++mask) {
    for (const uint64_t picked : {0, 1}) {
      for (uint64_t lane = 8; lane-- > 0;) {
        if ((mask >> lane & 1) == picked) orders[mask] = orders[mask] << 8 | lane;
      }
    }
  }
  return orders;
}();

// The picked lanes in order. The others follow them, but for 16 lanes.
template <class D>
HWY_INLINE hn::Vec<D> picked_first(D d, hn::Vec<D> values, hn::Mask<D> mask) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::RebindToUnsigned<D> words;
  auto bits = hn::BitCast(words, values);
  const auto order = [](int picked) STW_INLINE { return _mm_loadu_si64(&kLaneOrders[picked]); };
#if HWY_TARGET == HWY_AVX2
  const int picked = _mm256_movemask_ps(_mm256_castsi256_ps(hn::RebindMask(words, mask).raw));
  bits.raw = _mm256_permutevar8x32_epi32(bits.raw, _mm256_cvtepu8_epi32(order(picked)));
#else
  if constexpr (sizeof(hn::TFromD<D>) == 8) {
    bits.raw = _mm512_maskz_permutexvar_epi64(
        0xff, _mm512_maskz_cvtepu8_epi64(0xff, order(mask.raw)), bits.raw);
  } else {
    bits.raw = _mm512_mask_compress_epi32(bits.raw, mask.raw, bits.raw);
  }
#endif
  return hn::BitCast(d, bits);
#else
  if constexpr (lanes_of(d) == 1) {
    return values;
  } else if constexpr (lanes_of(d) == 2) {
    const auto first_picked = hn::MaskFromVec(hn::Broadcast<0>(hn::VecFromMask(d, mask)));
    return hn::IfThenElse(first_picked, values, hn::Reverse(d, values));
  } else {
    const hn::RebindToSigned<D> lanes;
    const hn::Rebind<uint8_t, D> bytes;
    uint8_t picked[8];
    hn::StoreMaskBits(d, mask, picked);
    const auto order = hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(&kLaneOrders[picked[0]]));
    return hn::TableLookupLanes(values, hn::IndicesFromVec(d, hn::PromoteTo(lanes, order)));
  }
#endif
}

// The picked lanes, and then the others in any order.
template <class D>
HWY_INLINE hn::Vec<D> partitioned(D d, hn::Vec<D> values, hn::Mask<D> mask) {
#if HWY_ARCH_X86 && HWY_TARGET < HWY_AVX2
  if constexpr (lanes_of(d) == 16) {
    const auto others = hn::Reverse(d, picked_first(d, values, hn::Not(mask)));
    return {_mm512_mask_compress_epi32(others.raw, mask.raw, values.raw)};
  }
#endif
  return picked_first(d, values, mask);
}

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
