// Running sums down columns, and along adjacent elements.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/scan.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/scan.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// Integers are added without a sign, so that they wrap.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

template <class D, class T>
HWY_INLINE hn::Vec<D> load_widened(D d, const T* from) {
  if constexpr (sizeof(T) == 8) {
    return hn::LoadU(d, from);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), from));
  }
}

template <class D, class T>
HWY_INLINE void store_narrowed(hn::Vec<D> totals, D d, T* to) {
  if constexpr (sizeof(T) == 8) {
    hn::StoreU(totals, d, to);
  } else {
    store_as_floats(totals, d, to);
  }
}

template <class T>
void scan_columns(const RunningSums job) {
  const int64_t step = job.step;
  const T* values = static_cast<const T*>(job.values);
  T* out = static_cast<T*>(job.out);
  auto* totals = static_cast<Total<T>*>(job.totals);
  const auto* offsets = out ? static_cast<const Total<T>*>(job.offsets) : totals;
  const auto scan_down = [=](auto d, int64_t first, int64_t rows, int64_t column) STW_INLINE {
    auto total = hn::LoadU(d, totals + column);
    const auto offset = hn::LoadU(d, offsets + column);
    for (int64_t at = first * step + column, left = rows; left > 0; --left, at += step) {
      total = hn::Add(total, load_widened(d, values + at));
      if (out) store_narrowed(hn::Add(offset, total), d, out + at);
    }
    hn::StoreU(total, d, totals + column);
  };
  // Totals stay in registers for some rows. Those of narrow rows would otherwise wait for their own
  // stores. More than two wide rows at once leave the order that the hardware prefetches in.
  constexpr int64_t kWidth = kLanes<Total<T>>;
  const bool is_narrow = job.width < 32 && std::abs(step) == job.width;
  const int64_t at_once = is_narrow ? 32 : out ? 2 : 4;
  for (int64_t first = 0; first < job.rows; first += at_once) {
    const int64_t rows = std::min(at_once, job.rows - first);
    int64_t column = 0;
    for (const hn::ScalableTag<Total<T>> d; rows == 2 && out && column + kWidth <= job.width;
         column += kWidth) {
      const int64_t at = first * step + column;
      const auto offset = hn::LoadU(d, offsets + column);
      const auto upper = hn::Add(hn::LoadU(d, totals + column), load_widened(d, values + at));
      const auto lower = hn::Add(upper, load_widened(d, values + at + step));
      store_narrowed(hn::Add(offset, upper), d, out + at);
      store_narrowed(hn::Add(offset, lower), d, out + at + step);
      hn::StoreU(lower, d, totals + column);
    }
    for_each_vector<Total<T>>(
        job.width, [&](auto d, int64_t i) STW_INLINE { scan_down(d, first, rows, i); }, column);
  }
}

// Adjacent f32 are summed within each vector, in a few shifts and adds, so that only one add waits
// for the vector before. That order changes only how the f64 totals round. Returns how many
// it did.
int64_t scan_adjacent([[maybe_unused]] const RunningSums job) {
#if HWY_TARGET == HWY_SCALAR
  return 0;
#else
  constexpr int64_t kWidth = kLanes<double>;
  constexpr int kShifts = std::bit_width(uint64_t{kWidth}) - 1;
  const hn::ScalableTag<double> d;
  const hn::RebindToSigned<decltype(d)> lanes;
  // Each lane's place in the order of the sum. A reversed one counts from the other end.
  const auto mirror = hn::Set(lanes, job.step < 0 ? kWidth - 1 : 0);
  const auto places = hn::Xor(hn::Iota(lanes, 0), mirror);
  const auto lanes_at = [&](auto wanted) STW_INLINE {
    return hn::IndicesFromVec(d, hn::Xor(hn::And(wanted, hn::Set(lanes, kWidth - 1)), mirror));
  };
  decltype(lanes_at(places)) earlier[kShifts];
  hn::Mask<hn::ScalableTag<double>> is_first[kShifts];
  STW_UNROLL
  for (int shift = 0; shift < kShifts; ++shift) {
    const auto wanted = hn::Sub(places, hn::Set(lanes, 1 << shift));
    earlier[shift] = lanes_at(wanted);
    is_first[shift] = hn::RebindMask(d, hn::Lt(wanted, hn::Zero(lanes)));
  }
  const auto last = lanes_at(hn::Set(lanes, kWidth - 1));
  const int64_t whole = job.rows - job.rows % kWidth;
  const int64_t lowest = job.step < 0 ? 1 - kWidth : 0;
  double& total = *static_cast<double*>(job.totals);
  auto sums = hn::Zero(d);
  auto carry = hn::Set(d, job.out ? *static_cast<const double*>(job.offsets) + total : 0);
  for (int64_t i = 0, at = lowest; i < whole; i += kWidth, at += kWidth * job.step) {
    auto running = load_widened(d, static_cast<const float*>(job.values) + at);
    sums = hn::Add(sums, running);
    if (!job.out) continue;
    STW_UNROLL
    for (int shift = 0; shift < kShifts; ++shift) {
      const auto shifted = hn::TableLookupLanes(running, earlier[shift]);
      running = hn::Add(running, hn::IfThenZeroElse(is_first[shift], shifted));
    }
    store_narrowed(hn::Add(carry, running), d, static_cast<float*>(job.out) + at);
    carry = hn::Add(carry, hn::TableLookupLanes(running, last));
  }
  total += sum_of(d, sums);
  return whole;
#endif
}

void scan(const RunningSums& job) {
  if (job.dtype == STW_I64) return scan_columns<uint64_t>(job);
  if (job.dtype == STW_F64) return scan_columns<double>(job);
  RunningSums rest = job;
  if (job.width == 1 && std::abs(job.step) == 1 && job.rows >= 2 * kLanes<double>) {
    const int64_t done = scan_adjacent(job);
    if (done == job.rows) return;
    rest.rows -= done;
    rest.values = advance(job.values, STW_F32, done * job.step);
    if (job.out) rest.out = advance(job.out, STW_F32, done * job.step);
  }
  scan_columns<float>(rest);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void scan(const RunningSums& job) { STW_DISPATCH(scan)(job); }

}  // namespace stw::cpu::simd
#endif
