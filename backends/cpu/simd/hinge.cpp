#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/hinge.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/hinge.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// Michelot's method: each mean is a lower bound of the level, and leaves fewer scores above it.
float level_of(const float* scores, int64_t count, float lowest) {
  const hn::ScalableTag<float> d;
  const int64_t whole = count - count % kLanes<float>;
  const auto rest = load_first(d, scores + whole, count - whole, lowest);
  auto best = rest;
  for (int64_t i = 0; i < whole; i += kLanes<float>) best = hn::Max(best, load(d, scores + i));
  float level = (lowest + hn::GetLane(hn::MaxOfLanes(d, best))) / 2;
  if (!(level > lowest)) return lowest;
  for (size_t before = SIZE_MAX;;) {
    const auto bar = hn::Set(d, level);
    auto sum = hn::IfThenElseZero(hn::Gt(rest, bar), rest);
    size_t above = hn::CountTrue(d, hn::Gt(rest, bar));
    for (int64_t i = 0; i < whole; i += kLanes<float>) {
      const auto some = load(d, scores + i);
      sum = hn::Add(sum, hn::IfThenElseZero(hn::Gt(some, bar), some));
      above += hn::CountTrue(d, hn::Gt(some, bar));
    }
    if (above >= before) return level;
    before = above;
    level = (lowest + sum_of(d, sum)) / static_cast<float>(above + 1);
  }
}

void update_rows(const RowUpdate& given) {
  const RowUpdate job = given;
  for_each_vector<float>(job.width, [&](auto d, int64_t column) STW_INLINE {
    const auto change = load(d, job.change + column);
    if (hn::AllTrue(d, hn::Eq(change, hn::Zero(d)))) return;
    for (int64_t i = 0; i < job.count; ++i) {
      float* const weights = reinterpret_cast<float*>(job.table.row(job.rows[i])) + column;
      store(hn::MulAdd(hn::Set(d, job.factors[i]), change, load(d, weights)), d, weights);
    }
  });
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

float level_of(const float* scores, int64_t count, float lowest) {
  return STW_DISPATCH(level_of)(scores, count, lowest);
}

void update_rows(const RowUpdate& job) { STW_DISPATCH(update_rows)(job); }

}  // namespace stw::cpu::simd
#endif
