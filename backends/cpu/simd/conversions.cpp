// Conversions to and from 16-bit floats and quantised codes.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/conversions.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

template <class From, class To>
void convert_floats(const From* from, To* to, int64_t count) {
  for_each_vector<float>(
      count, [&](auto d, int64_t i) STW_INLINE { store(load(d, from + i), d, to + i); });
}

void widen_halves(const void* from, stw_dtype dtype, float* to, int64_t count) {
  if (dtype == STW_F16) return convert_floats(static_cast<const Half*>(from), to, count);
  convert_floats(static_cast<const Bfloat*>(from), to, count);
}

void round_to_halves(const float* from, void* to, stw_dtype dtype, int64_t count) {
  if (dtype == STW_F16) return convert_floats(from, static_cast<Half*>(to), count);
  convert_floats(from, static_cast<Bfloat*>(to), count);
}

Extent extent_of(const float* values, int64_t count) {
  if (count == 0) return {0, 0};
  const hn::ScalableTag<float> d;
  auto low = hn::Set(d, values[0]);
  auto high = low;
  auto poison = hn::Zero(d);  // turns NaN with the first value that is not finite
  for (int64_t i = 0; i < count; i += kLanes<float>) {
    const auto value = load_first(d, values + i, std::min(count - i, kLanes<float>), values[0]);
    low = hn::Min(low, value);
    high = hn::Max(high, value);
    poison = hn::MulAdd(value, hn::Zero(d), poison);
  }
  if (const float sum = sum_of(d, poison); std::isnan(sum)) return {sum, sum};
  return {hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high))};
}

void encode(const float* values, int64_t count, float bias, float factor, float most,
            uint8_t* codes) {
  for_each_vector<float>(count, [&]<class D>(D d, int64_t i) STW_INLINE {
    const auto scaled = hn::Mul(hn::Sub(load(d, values + i), hn::Set(d, bias)), hn::Set(d, factor));
    const auto clamped = hn::Min(hn::Max(scaled, hn::Zero(d)), hn::Set(d, most));
    // Adding 2^23 rounds to even, and leaves the code in the lowest bits.
    const hn::Rebind<int32_t, D> words;
    const auto sum = hn::BitCast(words, hn::Add(clamped, hn::Set(d, 0x1p23F)));
    const hn::Rebind<uint8_t, D> bytes;
    hn::StoreU(hn::DemoteTo(bytes, hn::And(sum, hn::Set(words, 255))), bytes, codes + i);
  });
}

void decode(const Decoding& given) {
  const Decoding job = given;
  const int64_t row_bytes = quantized_row_bytes(8, job.width);
  const int64_t ahead = rows_ahead(8 * row_bytes);
  for (int64_t row = 0; row < job.count; ++row) {
    if (row + ahead < job.count) prefetch(job.from.row(job.rows[row + ahead]), row_bytes);
    const auto* codes = reinterpret_cast<const uint8_t*>(job.from.row(job.rows[row]));
    float* out = reinterpret_cast<float*>(job.out.row(row));
    float trailer[2];
    std::memcpy(trailer, codes + job.width, sizeof trailer);
    for_each_vector<float>(job.width, [&, scale = trailer[0], bias = trailer[1]]<class D>(
                                          D d, int64_t i) STW_INLINE {
      const auto words =
          hn::PromoteTo(hn::Rebind<int32_t, D>(), hn::LoadU(hn::Rebind<uint8_t, D>(), codes + i));
      store(hn::MulAdd(hn::ConvertTo(d, words), hn::Set(d, scale), hn::Set(d, bias)), d, out + i);
    });
  }
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void widen_halves(const void* from, stw_dtype dtype, float* to, int64_t count) {
  STW_DISPATCH(widen_halves)(from, dtype, to, count);
}

void round_to_halves(const float* from, void* to, stw_dtype dtype, int64_t count) {
  STW_DISPATCH(round_to_halves)(from, to, dtype, count);
}

Extent extent_of(const float* values, int64_t count) {
  return STW_DISPATCH(extent_of)(values, count);
}

void encode(const float* values, int64_t count, float bias, float factor, float most,
            uint8_t* codes) {
  STW_DISPATCH(encode)(values, count, bias, factor, most, codes);
}

void decode(const Decoding& job) { STW_DISPATCH(decode)(job); }

}  // namespace stw::cpu::simd
#endif
