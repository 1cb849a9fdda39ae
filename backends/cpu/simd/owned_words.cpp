#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/owned_words.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/owned_words.hpp"
#include "cpu/simd/partition-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

template <class Word>
int64_t keep_words_as(const OwnedWords job) {
  const auto* words = static_cast<const Word*>(job.words.data);
  int64_t found = 0, i = 0;
  // A row is in [0, limit) if neither it nor `limit - 1 - row` has its sign bit set.
  uint64_t signs = 0;
  if constexpr (kLanes<int64_t> >= 4) {
    const hn::ScalableTag<int64_t> d;
    const hn::Rebind<Word, decltype(d)> as_stored;
    auto all_signs = hn::Zero(d);
    for (; i + kLanes<int64_t> <= job.count; i += kLanes<int64_t>) {
      __builtin_prefetch(job.rows + i + kStreamAhead);
      __builtin_prefetch(words + i + kStreamAhead);
      const auto row = hn::LoadU(d, job.rows + i);
      all_signs = hn::Or3(all_signs, row, hn::Sub(hn::Set(d, job.limit - 1), row));
      const auto owned =
          hn::AndNot(hn::Lt(row, hn::Set(d, job.low)), hn::Lt(row, hn::Set(d, job.high)));
      const auto word = [&](auto stored) STW_INLINE {
        if constexpr (sizeof(Word) == 8)
          return stored;
        else
          return hn::PromoteTo(d, stored);
      }(hn::LoadU(as_stored, words + i));
      hn::StoreU(picked_first(d, row, owned), d, job.kept_rows + found);
      hn::StoreU(picked_first(d, word, owned), d, job.kept_words + found);
      found += static_cast<int64_t>(hn::CountTrue(d, owned));
    }
    if (!hn::AllFalse(d, hn::Lt(all_signs, hn::Zero(d)))) return -1;
  }
  for (; i < job.count; ++i) {
    const auto row = static_cast<uint64_t>(job.rows[i]);
    signs |= row | (static_cast<uint64_t>(job.limit - 1) - row);
    job.kept_rows[found] = job.rows[i];
    std::memcpy(job.kept_words + found, words + i, sizeof(Word));
    found += row - static_cast<uint64_t>(job.low) < static_cast<uint64_t>(job.high - job.low);
  }
  return signs >> 63 == 0 ? found : -1;
}

int64_t keep_words(const OwnedWords& job) {
  return job.words.stride == 8 ? keep_words_as<int64_t>(job) : keep_words_as<int32_t>(job);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
int64_t stw::cpu::simd::keep_words(const OwnedWords& job) { return STW_DISPATCH(keep_words)(job); }
#endif
