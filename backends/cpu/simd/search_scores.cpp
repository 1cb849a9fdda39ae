// The scores of a search: one query against a few rows at a time, along their columns.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/search_scores.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/search_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kRowsAtOnce = kIsCompact ? 1 : kScoredAtOnce;

template <class Element>
class PlainRow {
 public:
  using Number = Compute<Element>;

  PlainRow() = default;
  PlainRow(const char* row, int64_t /*width*/) : row_(reinterpret_cast<const Element*>(row)) {}
  const void* address(int64_t column) const { return row_ + column; }
  HWY_INLINE auto read(int64_t column) const {
    return load(hn::ScalableTag<Number>(), row_ + column);
  }

 private:
  const Element* row_;
};

template <int64_t kBits>
class QuantizedRow {
 public:
  using Number = float;

  QuantizedRow() = default;
  QuantizedRow(const char* row, int64_t width) : codes_(reinterpret_cast<const uint8_t*>(row)) {
    std::conditional_t<kBits == 8, float, Half> trailer[2];
    std::memcpy(trailer, row + quantized_code_bytes(kBits, width), sizeof trailer);
    scale_ = hn::GetLane(load(hn::CappedTag<float, 1>(), &trailer[0]));
    bias_ = hn::GetLane(load(hn::CappedTag<float, 1>(), &trailer[1]));
  }
  const uint8_t* address(int64_t column) const {
    return codes_ + (kBits == 8 ? column : column >> 1);
  }
  HWY_INLINE auto read(int64_t column) const {
    const hn::ScalableTag<float> d;
    const hn::Rebind<uint8_t, decltype(d)> bytes;
    auto codes = hn::LoadU(bytes, address(column));
    if constexpr (kBits == 4) {
      const auto low = hn::And(codes, hn::Set(bytes, 15));
#if HWY_TARGET == HWY_SCALAR
      codes = column % 2 == 0 ? low : hn::ShiftRight<4>(codes);
#else
      codes = hn::InterleaveLower(low, hn::ShiftRight<4>(codes));
#endif
    }
    const auto values = hn::ConvertTo(d, hn::PromoteTo(hn::ScalableTag<int32_t>(), codes));
    return hn::MulAdd(values, hn::Set(d, scale_), hn::Set(d, bias_));
  }

 private:
  const uint8_t* codes_;
  float scale_, bias_;
};

// Gives each row's dot product or squared distance. For a cosine the rows are first multiplied by
// `factor`, and `squares` gets their squared lengths.
template <class Row, stw_metric kMetric, class T = typename Row::Number>
HWY_NOINLINE void sum_terms(const Scoring& job, T factor, T* sums, T* squares) {
  const hn::ScalableTag<T> d;
  const int64_t width = job.format.width;
  const int64_t whole = width - width % kLanes<T>;
  const auto tail = hn::FirstN(d, static_cast<size_t>(width - whole));
  const auto* query = static_cast<const T*>(job.query);
  const int64_t ahead = job.ahead;
  for (int64_t first = 0; first < job.count; first += kRowsAtOnce) {
    Row rows[kRowsAtOnce];
    hn::Vec<decltype(d)> totals[kRowsAtOnce], lengths[kRowsAtOnce];
    STW_UNROLL
    for (int64_t i = 0; i < kRowsAtOnce; ++i) {
      rows[i] = Row(job.rows[first + i], width);
      totals[i] = lengths[i] = hn::Zero(d);
    }
    const auto add_columns = [&](int64_t column, bool is_tail) STW_INLINE {
      const auto wanted = hn::LoadU(d, query + column);
      STW_UNROLL
      for (int64_t i = 0; i < kRowsAtOnce; ++i) {
        __builtin_prefetch(Table{rows[i].address(column), 1}.row(ahead));
        auto values = rows[i].read(column);
        if (is_tail) values = hn::IfThenElseZero(tail, values);
        if constexpr (kMetric == STW_METRIC_COSINE) {
          values = hn::Mul(values, hn::Set(d, factor));
          lengths[i] = hn::MulAdd(values, values, lengths[i]);
        }
        if constexpr (kMetric == STW_METRIC_SQUARED_DISTANCE) {
          values = hn::Sub(values, wanted);
          totals[i] = hn::MulAdd(values, values, totals[i]);
        } else {
          totals[i] = hn::MulAdd(values, wanted, totals[i]);
        }
      }
    };
    for (int64_t column = 0; column < whole; column += kLanes<T>) add_columns(column, false);
    if (whole < width) add_columns(whole, true);
    store_sums(d, totals, sums + first);
    if constexpr (kMetric == STW_METRIC_COSINE) store_sums(d, lengths, squares + first);
  }
}

template <class T>
using SumTerms = void (*)(const Scoring& job, T factor, T* sums, T* squares);

template <class Row>
constexpr SumTerms<typename Row::Number> kSumTerms[] = {
    sum_terms<Row, STW_METRIC_DOT>, sum_terms<Row, STW_METRIC_COSINE>,
    sum_terms<Row, STW_METRIC_SQUARED_DISTANCE>};

// A row so short or so long that its squares lose bits is summed again, scaled by a power of two.
template <class T>
void find_cosines(const Scoring& job, SumTerms<T> sum, T* cosines) {
  constexpr bool kIsSingle = std::is_same_v<T, float>;
  constexpr auto kLimit = static_cast<T>(kIsSingle ? 0x1p80 : 0x1p800);
  constexpr auto kRescale = static_cast<T>(kIsSingle ? 0x1p90 : 0x1p700);
  const hn::ScalableTag<T> d;
  T dots[kTileRows], squares[kTileRows];
  RowSet unsettled[] = {first_rows(job.count), 0, 0};  // all rows, the short, the long
  const T factors[] = {1, kRescale, 1 / kRescale};
  for (int64_t pass = 0; pass < 3; ++pass) {
    if (unsettled[pass] == 0) continue;
    T* found = pass == 0 ? cosines : dots;
    sum(job, factors[pass], found, squares);
    for (int64_t i = 0; i < job.count; i += kLanes<T>) {
      const auto square = load_first(d, squares + i, std::min(job.count - i, kLanes<T>), T{1});
      const auto length = hn::IfThenElse(square == hn::Zero(d), hn::Set(d, 1), hn::Sqrt(square));
      hn::StoreU(hn::Div(hn::LoadU(d, found + i), length), d, found + i);
      if (pass > 0) continue;
      unsettled[1] |= rows_of(d, square < hn::Set(d, 1 / kLimit)) << i;
      unsettled[2] |= rows_of(d, square > hn::Set(d, kLimit)) << i;
    }
    for (RowSet left = pass > 0 ? unsettled[pass] : 0; left != 0; left &= left - 1) {
      cosines[std::countr_zero(left)] = dots[std::countr_zero(left)];
    }
  }
}

template <class T>
RowSet score_with(const Scoring& job, SumTerms<T> sum) {
  const hn::ScalableTag<T> d;
  auto* scores = static_cast<T*>(job.scores);
  job.metric == STW_METRIC_COSINE ? find_cosines(job, sum, scores) : sum(job, 1, scores, nullptr);
  const auto bar = hn::Set(d, static_cast<T>(job.bar));
  RowSet worse = 0;
  for (int64_t i = 0; i < job.count; i += kLanes<T>) {
    auto values = hn::LoadU(d, scores + i);
    if (job.bias) {
      values = hn::Add(values, hn::LoadU(d, static_cast<const T*>(job.bias) + i));
      hn::StoreU(values, d, scores + i);
    }
    worse |= rows_of(d, job.metric == STW_METRIC_SQUARED_DISTANCE ? values > bar : values < bar)
             << i;
  }
  return first_rows(job.count) & ~worse;
}

RowSet score(const Scoring& job) {
  const RowFormat& format = job.format;
  if (format.dtype == STW_F64) return score_with(job, kSumTerms<PlainRow<double>>[job.metric]);
  const SumTerms<float>* by_metric = format.bits == 8          ? kSumTerms<QuantizedRow<8>>
                                     : format.bits == 4        ? kSumTerms<QuantizedRow<4>>
                                     : format.dtype == STW_F32 ? kSumTerms<PlainRow<float>>
                                     : format.dtype == STW_F16 ? kSumTerms<PlainRow<Half>>
                                                               : kSumTerms<PlainRow<Bfloat>>;
  return score_with(job, by_metric[job.metric]);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
stw::cpu::simd::RowSet stw::cpu::simd::score(const Scoring& job) {
  return STW_DISPATCH(score)(job);
}
#endif
