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

// A quantised row is `step * c + middle`, where c is its codes less half their range. With a query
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

  void measure_elements(const Screening& job, const SearchPanel& panel) {
    for (int64_t index = 0; index < kStrips; ++index) {
      const auto* words = reinterpret_cast<const float*>(panel.strip(index));
      Floats squares[2] = {hn::Zero(d), hn::Zero(d)};
      auto bits = hn::Zero(d);
      for (int64_t word = 0; word < panel.depth(); ++word) {
        const auto values = hn::Load(d, words + word * kStripRows);
        squares[0] = std::exchange(squares[1], hn::MulAdd(values, values, squares[0]));
        bits = hn::Or(bits, values);
      }
      const auto square = hn::Add(squares[0], squares[1]);
      // A tiny f64 is a zero in the panel.
      const Lanes is_zero = job.format.dtype == STW_F64 ? hn::FirstN(d, 0) : bits == hn::Zero(d);
      set(job, index * kStripRows,
          {hn::Set(d, 1), hn::Zero(d), hn::Zero(d), hn::Sqrt(square), square, is_zero}, 1);
    }
  }

  template <class Dots>
  void measure_codes(const Screening& job, const SearchPanel& panel, const int32_t* trailers) {
    // Measuring c costs as much as two more queries. It makes the bound about three times as tight
    // as the greatest length that c can have, which matters more the wider the rows are.
    constexpr int64_t kWorthMeasuring = 768;
    const int64_t width = job.format.width;
    const bool measured =
        job.metric != STW_METRIC_DOT || job.query_count * width >= kWorthMeasuring;
    const auto half_range = hn::Set(d, job.format.bits == 8 ? 128 : 8);
    const auto count = hn::Set(d, static_cast<float>(width));
    const auto root = hn::Sqrt(count);
    for (int64_t index = 0; index < kStrips; ++index) {
      const int64_t first = index * kStripRows;
      const auto [step, lowest] = scales_and_biases(job.format.bits, trailers, first);
      const auto middle = hn::MulAdd(step, half_range, lowest);
      Strip strip = {step, middle, half_range * root, {}, hn::Zero(d), hn::FirstN(d, 0)};
      if (measured) {
        const auto [sum, square] = moments<Dots>(job.format, panel, index);
        strip.spread = hn::Sqrt(square);
        strip.square = step * (step * square + (middle + middle) * sum) + count * middle * middle;
        strip.is_zero = hn::And(lowest == hn::Zero(d),
                                hn::Or(step == hn::Zero(d), sum == hn::Neg(half_range * count)));
      }
      strip.spread = strip.spread * hn::Abs(step);
      // The last term covers the rounding of `code * step`, which is not centred.
      const auto decoding = hn::Abs(step) * half_range * hn::Set(d, 1.0F / 16);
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

  static HWY_INLINE Pair scales_and_biases(int64_t bits, const int32_t* trailers, int64_t first) {
    const hn::ScalableTag<int32_t> words;
    if (bits == 8) {
      return {hn::BitCast(d, hn::Load(words, trailers + first)),
              hn::BitCast(d, hn::Load(words, trailers + kTileRows + first))};
    }
    Half halves[2 * kStripRows];
    std::memcpy(halves, trailers + first, sizeof halves);
    const auto low = load(d, halves);
    const auto high = load(d, halves + kStripRows);
    return {hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)};
  }

  // The sums of c and of its squares.
  template <class Dots>
  static HWY_INLINE Pair moments(const RowFormat& format, const SearchPanel& panel, int64_t index) {
    const hn::ScalableTag<int32_t> words;
    const int32_t half_range = format.bits == 8 ? 128 : 8;
    const auto ones = hn::Set(words, 0x01010101);
    auto sums = hn::Zero(words);
    auto squares = hn::Zero(words);
    const auto add = [&](int64_t word, Words kept) STW_INLINE {
      auto codes = hn::Load(words, panel.strip(index) + word * kStripRows);
      if (!Dots::kSignedCodes)
        codes = SearchPanel::less_each(codes, static_cast<int8_t>(half_range));
      codes = hn::And(codes, kept);
      sums = Dots::add(sums, ones, codes);
      squares = Dots::add_squares(squares, codes);
    };
    // The words of a row's last 32 bits may hold bytes that are no codes.
    const int64_t last_words = 8 / format.bits;
    const int64_t whole = panel.depth() - last_words;
    for (int64_t word = 0; word < whole; ++word) add(word, hn::Set(words, -1));
    for (int64_t i = 0; i < last_words; ++i) {
      const int64_t left = format.width - 4 * whole - i;
      const int64_t codes = format.bits == 8 ? left : (left + 1) / 2;
      add(whole + i, hn::Set(words, static_cast<int32_t>((uint64_t{1} << 8 * codes) - 1)));
    }
    return {hn::ConvertTo(d, sums), hn::ConvertTo(d, squares)};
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
