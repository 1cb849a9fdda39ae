// Loops that prefetch the rows of later turns. Highway includes this once for each target.
#if defined(STREWN_SIMD_PIPELINE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_PIPELINE_INL
#undef STREWN_SIMD_PIPELINE_INL
#else
#define STREWN_SIMD_PIPELINE_INL
#endif

#include "cpu/simd/rows.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

// Calls `visit(i)` for each i until it returns false, and `fetch(i)` that far ahead of it. Returns
// where it stopped.
template <class Fetch, class Visit>
HWY_INLINE int64_t pipeline(int64_t count, int64_t ahead, const Fetch& fetch, const Visit& visit) {
  // The processor sees to the end of a short list by itself.
  if (!kPrefetches || count <= ahead) ahead = 0;
  for (int64_t i = 0; i < ahead; ++i) fetch(i);
  const int64_t fetch_until = ahead > 0 ? count - ahead : 0;
  for (int64_t i = 0; i < count; ++i) {
    if (i < fetch_until) fetch(i + ahead);
    if (HWY_UNLIKELY(!visit(i))) return i;
  }
  return count;
}

// Calls `move(to, from, i)` with the two rows of each, and returns how many that were. With
// `kTwoLoops`, moves in order to a near cache have one of their own.
template <bool kTwoLoops, class Move>
HWY_INLINE int64_t for_each_move(const RowMoves moves, const Move& move) {
  const auto try_move = [&](const char* from, int64_t i) STW_INLINE {
    const int64_t row = moves.to_rows[i];
    if (HWY_UNLIKELY(static_cast<uint64_t>(row) >= moves.limit)) return false;
    move(moves.to.row(row), from, i);
    return true;
  };
  if (kTwoLoops && !moves.from_rows && moves.to_bytes <= kLastLevelBytes / 4) {
    const int64_t count = moves.count, stride = moves.from.stride;
    int64_t i = 0;
    for (const char* from = moves.from.row(0); i < count && try_move(from, i); from += stride) ++i;
    return i;
  }
  const int64_t fetched = std::min(moves.row_bytes, kLongestPrefetch);
  const RowPrefetcher fetch_to(moves.to, fetched), fetch_from(moves.from, fetched);
  const auto from_row = [&](int64_t i)
                            STW_INLINE { return moves.from_rows ? moves.from_rows[i] : i; };
  const bool from_is_far = moves.from_bytes > kSecondLevelBytes;
  return pipeline(
      moves.count, rows_ahead(2 * moves.row_bytes, std::max(moves.to_bytes, moves.from_bytes)),
      [&](int64_t i) STW_INLINE {
        fetch_to(moves.to_rows[i]);
        if (from_is_far) fetch_from(from_row(i));
      },
      [&](int64_t i) STW_INLINE { return try_move(moves.from.row(from_row(i)), i); });
}

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
