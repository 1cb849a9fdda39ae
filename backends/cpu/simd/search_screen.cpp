// The screen of a search: a matrix product of a tile with many queries, whose results go from the
// registers straight into comparisons. Quantised rows are multiplied as bytes, and never decoded.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/search_screen.cpp"
#include <hwy/foreach_target.h>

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
    if constexpr (kQuantized) {
      if (job_.query_count <= kMaxQueriesInPlace) return screen_in_place();
    }
    // With few queries most of the time goes to the packing, and with many to the products.
    const bool has_many = job_.query_count >= 4 * kGroupQueries<Dots>;
    const Prefetcher next(job_.next, job_.next_bytes);
    if (has_many) next_ = next;
    pack(has_many ? Prefetcher() : next);
    int64_t query = 0;
    if constexpr (!kIsCompact) screen_groups<kGroupStrips, kGroupQueries<Dots>>(query);
    if constexpr (!kIsCompact && 4 < kGroupQueries<Dots>) screen_groups<4, 2>(query);
    screen_groups<4, 1>(query);
  }

 private:
  // So few do not repay the transposing of codes.
  static constexpr int64_t kMaxQueriesInPlace = 3;

  void screen_in_place() {
    const auto multiply =
        job_.format.bits == 8 ? CodeRows<Dots, 8>::multiply : CodeRows<Dots, 4>::multiply;
    alignas(64) int32_t dots[kTileRows];
    for (int64_t query = 0; query < job_.query_count; ++query) {
      multiply(job_, job_.factors + query * factor_stride(job_.format), dots);
      if (query == 0) bound_codes();
      const auto start = first_total(job_.queries[query]);
      RowSet out = 0;
      for (int64_t first = 0; first < kTileRows; first += kStripRows) {
        out |= ruled_out(query, first, hn::Add(hn::Load(d, dots + first), start)) << first;
      }
      job_.passed[query] = ~out;
    }
  }

  void bound_codes() {
    if (!job_.tight && job_.metric == STW_METRIC_DOT)
      return bounds_.set_quantized(job_, nullptr, nullptr);
    int32_t sums[kTileRows], squares[kTileRows];
    job_.format.bits == 8 ? CodeRows<Dots, 8>::add_up(job_, sums, squares)
                          : CodeRows<Dots, 4>::add_up(job_, sums, squares);
    bounds_.set_quantized(job_, sums, squares);
  }

  void pack(const Prefetcher& next) {
    if constexpr (kQuantized) {
      job_.format.bits == 8 ? panel_.pack_codes<8>(next) : panel_.pack_codes<4>(next);
      bound_codes();
    } else {
      RowLengths lengths;
      with_floating_type(job_.format.dtype,
                         [&]<class T>(T) { panel_.pack_elements<T>(next, lengths); });
      bounds_.set_plain(job_, lengths);
    }
  }

  // It makes up for codes that are not centred.
  HWY_INLINE auto first_total(const ScreenQuery& query) const {
    if constexpr (kQuantized) {
      if (!Dots::kSignedCodes) return hn::Set(d, -middle_code(job_.format.bits) * query.factor_sum);
    }
    return hn::Zero(d);
  }

  // Those of the strip from row `first` that cannot reach the query's bar.
  HWY_INLINE RowSet ruled_out(int64_t query, int64_t first, hn::Vec<decltype(d)> totals) const {
    const hn::ScalableTag<float> floats;
    const auto merits =
        bounds_.best_merits<kQuantized>(first, as_floats(totals), job_.queries[query]);
    return rows_of(floats, merits < hn::Set(floats, job_.bars[query]));
  }

  // As many whole groups as there are from `query` on, which it advances.
  template <int64_t kWidth, int64_t kQueries>
  void screen_groups(int64_t& query) {
    for (; query + kQueries <= job_.query_count; query += kQueries)
      screen_group<kWidth, kQueries>(query);
  }

  template <int64_t kWidth, int64_t kQueries>
  HWY_NOINLINE void screen_group(int64_t first_query) {
    const hn::ScalableTag<int32_t> words;
    const int64_t depth = panel_.depth();
    const int64_t stride = factor_stride(job_.format);
    const int64_t strip_size = panel_.strip_size();
    const ScreenQuery* queries = job_.queries + first_query;
    const int32_t* factors = job_.factors + first_query * stride;
    Prefetcher next = next_;
    RowSet out[kQueries] = {};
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
          const Words factor = hn::Set(words, factors[q * stride + word]);
          STW_UNROLL
          for (int64_t s = 0; s < kWidth; ++s)
            totals[q][s] = Dots::add(totals[q][s], values[s], factor);
        }
      }
      STW_UNROLL
      for (int64_t q = 0; q < kQueries; ++q) {
        RowSet rows = 0;
        STW_UNROLL
        for (int64_t s = 0; s < kWidth; ++s) {
          rows |= ruled_out(first_query + q, (first + s) * kStripRows, totals[q][s])
                  << s * kStripRows;
        }
        out[q] |= rows << first * kStripRows;
      }
    }
    next_ = next;
    STW_UNROLL
    for (int64_t q = 0; q < kQueries; ++q) job_.passed[first_query + q] = ~out[q];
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
  Prefetcher next_;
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
