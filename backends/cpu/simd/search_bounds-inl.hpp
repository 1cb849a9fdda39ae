// What a screen must know of each row to bound its merit. Highway includes this once for each
// target.
#if defined(STREWN_SIMD_SEARCH_BOUNDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_SEARCH_BOUNDS_INL
#undef STREWN_SIMD_SEARCH_BOUNDS_INL
#else
#define STREWN_SIMD_SEARCH_BOUNDS_INL
#endif

#include "cpu/simd/search_panel-inl.hpp"

#if STW_HAS_BYTE_DOTS
HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

// A quantised row is `step * c + middle`, where c is its centred codes. With a query
// as in ScreenQuery, Cauchy-Schwarz bounds their dot product by
//
//   scale * (step * (factors . c) + middle * sum + |step| * length(c) * error_norm + slack)
//
// and the slack covers all rounding. A plain row has step 1 and no other terms. A cosine divides
// them all by the row's length, and `offset` adds what does not depend on the query. A row whose
// arithmetic might overflow gets an infinite slack, and so passes, as one with a NaN does.
class RowBounds {
  static constexpr hn::ScalableTag<float> d{};
  using Floats = hn::Vec<hn::ScalableTag<float>>;
  using Lanes = hn::Mask<hn::ScalableTag<float>>;

 public:
  // For the strip of rows from `first`, given their dot products with the query's factors.
  template <bool kQuantized>
  HWY_INLINE Floats best_merits(int64_t first, Floats dots, const ScreenQuery& query) const {
    auto rest = hn::Load(d, slack_ + first);
    if constexpr (kQuantized) {
      rest = hn::MulAdd(hn::Load(d, spread_ + first), hn::Set(d, query.error_norm), rest);
      rest = hn::MulAdd(hn::Load(d, middle_ + first), hn::Set(d, query.sum), rest);
    }
    const auto bound = hn::MulAdd(dots, hn::Load(d, step_ + first), rest);
    return hn::MulAdd(bound, hn::Set(d, query.scale), hn::Load(d, offset_ + first));
  }

  void set_plain(const Screening& job, const RowLengths& lengths) {
    for (int64_t first = 0; first < kTileRows; first += kStripRows) {
      const auto square = hn::Load(d, lengths.squares + first);
      // A tiny f64 is a zero in the panel.
      const Lanes is_zero = job.format.dtype == STW_F64
                                ? hn::FirstN(d, 0)
                                : hn::Load(d, lengths.bits + first) == hn::Zero(d);
      set(job, first, {hn::Set(d, 1), hn::Zero(d), hn::Zero(d), hn::Sqrt(square), square, is_zero},
          1);
    }
  }

  // Given the sums of c and of its squares. Without them, which only a dot product may be, each c
  // counts as long as one can be.
  HWY_NOINLINE void set_quantized(const Screening& job, const int32_t* sums,
                                  const int32_t* squares) {
    const hn::ScalableTag<int32_t> words;
    const auto centre = hn::Set(d, static_cast<float>(middle_code(job.format.bits)));
    const auto count = hn::Set(d, static_cast<float>(job.format.width));
    const auto root = hn::Sqrt(count);
    alignas(64) char trailers[8 * kTileRows];
    job.format.bits == 8 ? copy_trailers<8>(job, trailers) : copy_trailers<4>(job, trailers);
    for (int64_t first = 0; first < kTileRows; first += kStripRows) {
      const auto [step, lowest] = job.format.bits == 8 ? split_pairs<float>(trailers, first)
                                                       : split_pairs<Half>(trailers, first);
      const auto middle = hn::MulAdd(step, centre, lowest);
      Strip strip = {step, middle, centre * root, hn::Zero(d), hn::Zero(d), hn::FirstN(d, 0)};
      if (sums) {
        const auto sum = hn::ConvertTo(d, hn::LoadU(words, sums + first));
        const auto square = hn::ConvertTo(d, hn::LoadU(words, squares + first));
        strip.spread = hn::Sqrt(square);
        strip.square = step * (step * square + (middle + middle) * sum) + count * middle * middle;
        strip.is_zero = hn::And(lowest == hn::Zero(d),
                                hn::Or(step == hn::Zero(d), sum == hn::Neg(centre * count)));
      }
      strip.spread = strip.spread * hn::Abs(step);
      // This covers the rounding of `code * step` in a score, where codes are not centred.
      const auto decoding = hn::Abs(step) * centre * hn::Set(d, 1.0F / 16);
      strip.length = hn::MulAdd(hn::Abs(middle) + decoding, root, strip.spread);
      set(job, first, strip, 128 * hn::GetLane(root));
    }
  }

 private:
  struct Strip {
    Floats step, middle, spread;
    Floats length;  // at least the rows' length
    Floats square;  // their squared length, to within rounding of `length` squared
    Lanes is_zero;
  };
  struct Pair {
    Floats first, second;
  };

  // A row's trailer is its scale and its bias, which take a byte for each bit of a code.
  template <int64_t kBits>
  static HWY_INLINE void copy_trailers(const Screening& job, char* to) {
    const int64_t start = quantized_code_bytes(kBits, job.format.width);
    const char* const* rows = job.rows;
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < kTileRows; ++i)
        std::memcpy(to + i * kBits, rows[i] + start, kBits);
  }

  template <class Element>
  static HWY_INLINE Pair split_pairs(const char* pairs, int64_t first) {
    Element elements[2 * kStripRows];
    std::memcpy(elements, pairs + 2 * first * sizeof(Element), sizeof elements);
    const auto low = load(d, elements);
    const auto high = load(d, elements + kStripRows);
    return {hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)};
  }

  // No query's factors and errors are longer than `factor_length`.
  HWY_INLINE void set(const Screening& job, int64_t first, const Strip& strip,
                      float factor_length) {
    const auto one = hn::Set(d, 1);
    const auto error = hn::Set(d, rounding_error(job.format.width));
    // Squares below this one's vanish, so no length is known to be shorter.
    const auto length = strip.length + hn::Set(d, 0x1p-50F);
    const auto square_error = error * length * length;
    auto is_safe = length < hn::Set(d, kSafeLength);
    auto offset = hn::Zero(d);
    auto factor = one;
    if (job.metric == STW_METRIC_COSINE) {
      factor = hn::IfThenZeroElse(strip.is_zero, one / hn::Sqrt(strip.square));
      offset = square_error * factor * factor;
      is_safe = hn::And(is_safe, offset < hn::Set(d, 0.25F));
    } else if (job.metric == STW_METRIC_SQUARED_DISTANCE) {
      factor = one + one;
      offset = square_error + square_error - strip.square;
    }
    if (job.bias) {
      auto bias = hn::LoadU(d, job.bias + first);
      if (job.metric == STW_METRIC_SQUARED_DISTANCE) bias = hn::Neg(bias);
      offset = offset + bias * hn::IfThenElse(bias > hn::Zero(d), one + error, one - error);
    }
    const auto slack = error * length * factor * hn::Set(d, factor_length);
    hn::Store(strip.step * factor, d, step_ + first);
    hn::Store(strip.middle * factor, d, middle_ + first);
    hn::Store(strip.spread * factor, d, spread_ + first);
    hn::Store(hn::IfThenElse(is_safe, slack, hn::Inf(d)), d, slack_ + first);
    hn::Store(offset, d, offset_ + first);
  }

  alignas(64) float step_[kTileRows], middle_[kTileRows], spread_[kTileRows];
  alignas(64) float slack_[kTileRows], offset_[kTileRows];
};

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
