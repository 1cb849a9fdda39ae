#include "cpu/search/query_batch.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace stw::cpu {
namespace {

// The largest magnitude. A NaN's bits are above all others, and unlike floats these vectorise.
template <class T>
double peak_of(const T* values, int64_t count) {
  using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  Bits peak = 0;
  for (int64_t i = 0; i < count; ++i)
    peak = std::max(peak, std::bit_cast<Bits>(std::abs(values[i])));
  return std::bit_cast<T>(peak);
}

// The sum of `term(i)`, which must be 0 from `count` up to a multiple of 4.
template <class Term>
double padded_sum(int64_t count, const Term& term) {
  double totals[4] = {};
  for (int64_t i = 0; i < count; i += 4) {
    for (int64_t lane = 0; lane < 4; ++lane) totals[lane] += term(i + lane);
  }
  return (totals[0] + totals[1]) + (totals[2] + totals[3]);
}

template <class T>
double squared_length(const T* query, int64_t width) {
  return padded_sum(width, [&](int64_t i) { return double{query[i]} * query[i]; });
}

// Dividing by the peak first keeps the squares in range.
template <class T>
void make_unit_length(T* query, int64_t width) {
  const auto peak = static_cast<T>(peak_of(query, width));
  if (peak == 0) return;
  for (int64_t i = 0; i < width; ++i) query[i] /= peak;
  const auto length = static_cast<T>(std::sqrt(squared_length(query, width)));
  for (int64_t i = 0; i < width; ++i) query[i] /= length;
}

// Rounds `query / scale` to bytes, in the order of the table's codes.
template <class T>
simd::ScreenQuery round_to_bytes(const T* query, const simd::RowFormat& format, double scale,
                                 int8_t* bytes) {
  const double inverse = scale > 0 ? 1 / scale : 0;
  double sum = 0, squared_error = 0;
  int32_t factor_sum = 0;
  for (int64_t i = 0; i < format.width; ++i) {
    const double exact = query[i] * inverse;
    const int32_t factor = static_cast<int32_t>(exact + 128.5) - 128;
    bytes[format.bits == 8 ? i : (i & ~7) + (i & 1) * 4 + (i & 7) / 2] =
        static_cast<int8_t>(factor);
    sum += exact;
    squared_error += (exact - factor) * (exact - factor);
    factor_sum += factor;
  }
  return {static_cast<float>(scale), static_cast<float>(sum),
          static_cast<float>(std::sqrt(squared_error)), factor_sum};
}

}  // namespace

QueryBatch::QueryBatch(const stw_search_args& args, const simd::Screen& screen, int64_t capacity)
    : args_(args),
      screen_(screen),
      padded_bytes_(round_up(args.width * (args.table.dtype == STW_F64 ? 8 : 4), simd::kOverread)),
      words_(screen.run ? factor_stride(row_format(args)) : 0),
      padded_(capacity * padded_bytes_),
      screen_queries_(capacity),
      factors_(capacity * words_),
      least_squares_(capacity) {}

void QueryBatch::load(int64_t first, int64_t count, int64_t workers) {
  first_ = first;
  count_ = count;
  workers = std::min(workers, workers_for(count * args_.width * 32));
  parallel_ranges(count, workers, [&](int64_t index, int64_t last, int64_t) {
    for (; index < last; ++index) {
      args_.table.dtype == STW_F64 ? load_one<double>(index) : load_one<float>(index);
    }
  });
}

template <class T>
void QueryBatch::load_one(int64_t index) {
  const int64_t width = args_.width;
  auto* query = reinterpret_cast<T*>(&padded_[index * padded_bytes_]);
  std::copy_n(static_cast<const T*>(args_.queries) + (first_ + index) * width, width, query);
  std::fill(query + width, query + padded_bytes_ / int64_t{sizeof(T)}, 0);
  if (args_.metric == STW_METRIC_COSINE) make_unit_length(query, width);
  if (screen_.run) prepare_for_screen(index, query);
}

template <class T>
void QueryBatch::prepare_for_screen(int64_t index, const T* query) {
  const int64_t width = args_.width;
  const double square = squared_length(query, width);
  const double length = std::sqrt(square);
  const double peak = peak_of(query, width);
  int32_t* factors = &factors_[index * words_];
  std::fill_n(factors, words_, 0);
  least_squares_[index] = square * (1 - 2 * double{simd::rounding_error(width)});
  if (peak != 0 && !(length < simd::kSafeLength && length * simd::kSafeLength > 1)) {
    screen_queries_[index] = {.scale = std::numeric_limits<float>::quiet_NaN()};
  } else if (args_.bits != 0) {
    screen_queries_[index] = round_to_bytes(query, row_format(args_), peak / screen_.max_factor,
                                            reinterpret_cast<int8_t*>(factors));
  } else {
    const auto inverse = static_cast<T>(peak != 0 ? 1 / length : 0);
    for (int64_t i = 0; i < width; ++i) {
      factors[i] = std::bit_cast<int32_t>(static_cast<float>(query[i] * inverse));
    }
    screen_queries_[index] = {.scale = static_cast<float>(length)};
  }
}

}  // namespace stw::cpu
