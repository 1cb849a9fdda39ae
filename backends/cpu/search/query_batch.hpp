// The queries that share one pass over a search's rows, in the forms that its inner loops take.
#pragma once

#include "cpu/host.hpp"
#include "cpu/simd/search.hpp"

namespace stw::cpu {

inline simd::RowFormat row_format(const stw_search_args& args) {
  return {args.table.dtype, args.bits, args.width};
}

class QueryBatch {
 public:
  // Makes room for `capacity` queries. They are screened if `screen` has a routine.
  QueryBatch(const stw_search_args& args, const simd::Screen& screen, int64_t capacity);
  void load(int64_t first, int64_t count, int64_t workers);

  int64_t first() const { return first_; }
  int64_t count() const { return count_; }
  // As simd::Scoring takes it.
  const void* query(int64_t index) const { return &padded_[index * padded_bytes_]; }

  const simd::Screen& screen() const { return screen_; }
  const simd::ScreenQuery* screen_queries() const { return screen_queries_.data(); }
  const int32_t* factors() const { return factors_.data(); }
  // What the screen calls a score of that query.
  float merit(int64_t index, double score) const {
    const bool is_distance = args_.metric == STW_METRIC_SQUARED_DISTANCE;
    return static_cast<float>(is_distance ? least_squares_[index] - score : score);
  }

 private:
  template <class T>
  void load_one(int64_t index);
  template <class T>
  void prepare_for_screen(int64_t index, const T* query);

  const stw_search_args& args_;
  simd::Screen screen_;
  int64_t first_ = 0, count_ = 0;
  int64_t padded_bytes_, words_;
  Scratch<char> padded_;
  Scratch<simd::ScreenQuery> screen_queries_;
  Scratch<int32_t> factors_;
  Scratch<double> least_squares_;  // each query's squared length, less what rounding may take
};

}  // namespace stw::cpu
