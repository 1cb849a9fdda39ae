#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/quantize_linear.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/math-inl.hpp"
#include "cpu/simd/quantize_linear.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

using M = Math<float>;
constexpr int64_t kWidth = kLanes<float>;

Reach reach_of(const float* data, int64_t count) {
  const int64_t whole = count - count % kWidth;
  const M::V rest = load_first(M::d, data + whole, count - whole);
  M::V low = rest, high = rest;
  M::Mask any_nan = hn::IsNaN(rest);
  for (int64_t i = 0; i < whole; i += kWidth) {
    const M::V values = load(M::d, data + i);
    low = hn::Min(low, values);
    high = hn::Max(high, values);
    any_nan = hn::Or(any_nan, hn::IsNaN(values));
  }
  if (!hn::AllFalse(M::d, any_nan)) return {NAN, NAN};
  return {std::max(0.0F, -hn::GetLane(hn::MinOfLanes(M::d, low))),
          std::max(0.0F, hn::GetLane(hn::MaxOfLanes(M::d, high)))};
}

// Codes of i8 are worked out as u8, 128 higher, and their top bit is then flipped.
void quantize_linear(const stw_quantize_linear_args& args, int64_t first, int64_t last) {
  const hn::Rebind<uint8_t, decltype(M::d)> bytes;
  const uint8_t flip = args.dtype == STW_I8 ? 0x80 : 0;
  const M::V scale = M::all(*args.scale);
  const M::V zero_point = M::all(*static_cast<const uint8_t*>(args.zero_point) ^ flip);
  const auto write_codes = [&](M::V values, uint8_t* to) STW_INLINE {
    // Adding this and taking it away rounds any quotient that does not saturate.
    const M::V rounder = M::all(0x1.8p23);
    const M::V steps = values / scale;
    const M::V codes =
        hn::Min(hn::Max((steps + rounder) - rounder + zero_point, M::all(0)), M::all(255));
    const auto words = hn::ConvertTo(hn::RebindToSigned<decltype(M::d)>(),
                                     M::select(hn::IsNaN(steps), M::all(flip), codes));
    hn::StoreU(hn::Xor(hn::DemoteTo(bytes, words), hn::Set(bytes, flip)), bytes, to);
  };
  const float* data = args.data;
  auto* out = static_cast<uint8_t*>(args.out);
  for (; first + kWidth <= last; first += kWidth)
    write_codes(load(M::d, data + first), out + first);
  if (first == last) return;
  uint8_t rest[kWidth];
  write_codes(load_first(M::d, data + first, last - first), rest);
  std::memcpy(out + first, rest, last - first);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

Reach reach_of(const float* data, int64_t count) { return STW_DISPATCH(reach_of)(data, count); }

void quantize_linear(const stw_quantize_linear_args& args, int64_t first, int64_t last) {
  STW_DISPATCH(quantize_linear)(args, first, last);
}

}  // namespace stw::cpu::simd
#endif
