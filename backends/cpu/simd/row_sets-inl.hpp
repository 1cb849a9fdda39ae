// Turns a mask into a set of a search's rows. Highway includes this once for each target.
#if defined(STREWN_SIMD_ROW_SETS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_ROW_SETS_INL
#undef STREWN_SIMD_ROW_SETS_INL
#else
#define STREWN_SIMD_ROW_SETS_INL
#endif

#include "cpu/simd/search.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

template <class D>
HWY_INLINE RowSet rows_of(D d, hn::Mask<D> mask) {
  uint8_t bytes[8];
  hn::StoreMaskBits(d, mask, bytes);
  std::conditional_t<(hn::MaxLanes(D()) > 8), uint16_t, uint8_t> bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
