// The screen of a search: a matrix product of a tile with many queries, whose results go from the
// registers straight into comparisons. Quantised rows are multiplied as bytes, and never decoded.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/search_screen.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/row_sets-inl.hpp"
#include "cpu/simd/search_bounds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

#if STW_HAS_BYTE_DOTS

// `Dots` for plain rows.
struct FloatDots {
  static constexpr hn::ScalableTag<float> d{};
  static HWY_INLINE auto add(hn::Vec<decltype(d)> totals, Words values, Words factors) {
    return hn::MulAdd(hn::BitCast(d, values), hn::BitCast(d, factors), totals);
  }
};

// The totals of so many strips and queries take three quarters of the registers, or half of them
// where each product needs registers of its own.
constexpr bool kHasManyRegisters = HWY_MAX_BYTES >= 64 || HWY_ARCH_ARM_A64;
constexpr int64_t kGroupStrips = kHasManyRegisters ? 4 : 2;
template <class Dots>
constexpr int64_t kGroupQueries = std::is_same_v<Dots, ByteDots<false>> ? 4 : 6;

template <class Dots>
class TileScreen {
  static constexpr bool kQuantized = !std::is_same_v<Dots, FloatDots>;
  static constexpr hn::ScalableTag<std::conditional_t<kQuantized, int32_t, float>> d{};

 public:
  explicit TileScreen(const Screening& job) : job_(job), panel_(job) {}

  void run() {
    // With few queries most of the time goes to the packing, and with many to the products.
    const bool has_many = job_.query_count >= 4 * kGroupQueries<Dots>;
    const Prefetcher next(job_.next, job_.next_bytes);
    const Prefetcher nothing(nullptr, 0);
    next_ = has_many ? next : nothing;
    pack(has_many ? nothing : next);
    int64_t query = 0;
    for (; query + kGroupQueries<Dots> <= job_.query_count; query += kGroupQueries<Dots>) {
      screen_group<kGroupStrips, kGroupQueries<Dots>>(query);
    }
    for (; query + 2 <= job_.query_count; query += 2) screen_group<4, 2>(query);
    if (query < job_.query_count) screen_group<4, 1>(query);
  }

 private:
  int32_t half_range() const { return job_.format.bits == 8 ? 128 : 8; }

  void pack(const Prefetcher& next) {
    if constexpr (kQuantized) {
      alignas(64) int32_t trailers[2 * kTileRows];
      const auto zero = static_cast<int8_t>(half_range());
      job_.format.bits == 8 ? panel_.pack_codes<8>(next, zero, trailers)
                            : panel_.pack_codes<4>(next, zero, trailers);
      bounds_.measure_codes<Dots>(job_, panel_, trailers);
    } else {
      with_floating_type(job_.format.dtype, [&]<class T>(T) { panel_.pack_elements<T>(next); });
      bounds_.measure_elements(job_, panel_);
    }
  }

  // Codes that the panel could not centre are made up for here.
  HWY_INLINE auto first_total(const ScreenQuery& query) const {
    if constexpr (kQuantized) {
      if (!Dots::kSignedCodes) return hn::Set(d, -half_range() * query.factor_sum);
    }
    return hn::Zero(d);
  }

  template <int64_t kWidth, int64_t kQueries>
  HWY_NOINLINE void screen_group(int64_t first_query) {
    const hn::ScalableTag<int32_t> words;
    const hn::ScalableTag<float> floats;
    const int64_t depth = panel_.depth();
    const int64_t strip_size = panel_.strip_size();
    const ScreenQuery* queries = job_.queries + first_query;
    const int32_t* factors = job_.factors + first_query * depth;
    Prefetcher next = next_;
    RowSet passed[kQueries] = {};
    for (int64_t first = 0; first < kStrips; first += kWidth) {
      hn::Vec<decltype(d)> totals[kQueries][kWidth];
      STW_UNROLL
      for (int64_t q = 0; q < kQueries; ++q) {
        STW_UNROLL
        for (int64_t s = 0; s < kWidth; ++s) totals[q][s] = first_total(queries[q]);
      }
      const int32_t* column = panel_.strip(first);
      for (int64_t word = 0; word < depth; ++word, column += kStripRows) {
        if constexpr (kQueries > 2) next.advance(1);
        Words values[kWidth];
        STW_UNROLL
        for (int64_t s = 0; s < kWidth; ++s) values[s] = hn::Load(words, column + s * strip_size);
        STW_UNROLL
        for (int64_t q = 0; q < kQueries; ++q) {
          const Words factor = hn::Set(words, factors[q * depth + word]);
          STW_UNROLL
          for (int64_t s = 0; s < kWidth; ++s)
            totals[q][s] = Dots::add(totals[q][s], values[s], factor);
        }
      }
      STW_UNROLL
      for (int64_t q = 0; q < kQueries; ++q) {
        const auto bar = hn::Set(floats, job_.bars[first_query + q]);
        RowSet below = 0;
        STW_UNROLL
        for (int64_t s = 0; s < kWidth; ++s) {
          const auto merits = bounds_.best_merits<kQuantized>((first + s) * kStripRows,
                                                              as_floats(totals[q][s]), queries[q]);
          below |= rows_of(floats, merits < bar) << s * kStripRows;
        }
        passed[q] |= (below ^ first_rows(kWidth * kStripRows)) << first * kStripRows;
      }
    }
    next_ = next;
    STW_UNROLL
    for (int64_t q = 0; q < kQueries; ++q) job_.passed[first_query + q] = passed[q];
  }

  static HWY_INLINE auto as_floats(hn::Vec<decltype(d)> totals) {
    if constexpr (kQuantized) {
      return hn::ConvertTo(hn::ScalableTag<float>(), totals);
    } else {
      return totals;
    }
  }

  const Screening& job_;
  SearchPanel panel_;
  Prefetcher next_{nullptr, 0};
  RowBounds bounds_;
};

template <class Dots>
void screen(const Screening& job) {
  TileScreen<Dots>(job).run();
}

Screen screen_for(const RowFormat& format) {
  if (format.bits == 0) return {screen<FloatDots>, 0};
#if STW_MAY_HAVE_DOT_INSTRUCTION
  static const bool by_instruction = has_dot_instruction();
  if (by_instruction) return {screen<ByteDots<true>>, ByteDots<true>::kMaxFactor};
#endif
  return {screen<ByteDots<false>>,
          format.bits == 8 ? ByteDots<false>::kMaxFactor : ByteDots<true>::kMaxFactor};
}

#else

Screen screen_for(const RowFormat& /*format*/) { return {}; }

#endif

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
stw::cpu::simd::Screen stw::cpu::simd::screen_for(const RowFormat& format) {
  return STW_DISPATCH(screen_for)(format);
}
#endif
