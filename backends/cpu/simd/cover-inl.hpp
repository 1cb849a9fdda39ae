// Covers a row of any width with few vectors, and no masks. Highway includes this once for
// each target.
#if defined(STREWN_SIMD_COVER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_COVER_INL
#undef STREWN_SIMD_COVER_INL
#else
#define STREWN_SIMD_COVER_INL
#endif

#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

// Calls `visit(d)` with the widest vector of T that has at most `width` lanes, which is not 0.
template <class T, int64_t kWidth = kLanes<T>, class Visit>
HWY_INLINE void with_fitting_vector(int64_t width, const Visit& visit) {
  if constexpr (kWidth > 1) {
    if (width < kWidth) return with_fitting_vector<T, kWidth / 2>(width, visit);
  }
  visit(hn::CappedTag<T, kWidth>());
}

// Calls `visit(d)` with a vector for the last `rest` columns of a wider row: a quarter, half or all
// of a full one. A smaller one straddles fewer cache lines.
template <class T, class Visit>
HWY_INLINE void with_tail_vector(int64_t rest, const Visit& visit) {
  if constexpr (kLanes<T> >= 16) {
    if (rest <= kLanes<T> / 4) return visit(hn::CappedTag<T, kLanes<T> / 4>());
  }
  if constexpr (kLanes<T> >= 8) {
    if (rest <= kLanes<T> / 2) return visit(hn::CappedTag<T, kLanes<T> / 2>());
  }
  visit(hn::CappedTag<T, kLanes<T>>());
}

// Calls `write(tag, i, read(tag, i))` on the vectors of a row that `d` fits. The last one ends with
// the row. Where it overlaps the one before, both are read first, so the row may change in place.
template <class D, class Read, class Write>
HWY_INLINE void cover(D d, int64_t width, const Read& read, const Write& write) {
  using T = hn::TFromD<D>;
  constexpr int64_t kWidth = lanes_of(D());
  int64_t i = 0;
  if constexpr (kWidth == kLanes<T>) {
    for (; i + 2 * kWidth <= width; i += kWidth) write(d, i, read(d, i));
  }
  if (kWidth == 1 || i + kWidth == width) return write(d, i, read(d, i));
  const auto finish = [&](auto tail) STW_INLINE {
    const int64_t last = width - lanes_of(tail);
    const auto held = read(tail, last);
    write(d, i, read(d, i));
    write(tail, last, held);
  };
  if constexpr (kWidth == kLanes<T>) {
    with_tail_vector<T>(width % kWidth, finish);
  } else {
    finish(d);
  }
}

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
