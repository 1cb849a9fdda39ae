#include "cpu/search/scanner.hpp"

#include <cstring>

namespace stw::cpu {

Scanner::Scanner(const SearchInputs& inputs, const QueryBatch& queries)
    : inputs_(inputs),
      queries_(queries),
      tile_(inputs.args, inputs.table_end),
      entries_(Shortlist::capacity(inputs.args), queries.count()),
      shortlists_(queries.count()),
      bars_(queries.count()),
      passed_(queries.count()),
      panel_(queries.screen().run ? panel_bytes(row_format(inputs.args)) : 0) {
  for (int64_t query = 0; query < queries.count(); ++query) {
    std::construct_at(&shortlists_[query], inputs.args, entries_.data(query));
    bars_[query] = std::numeric_limits<float>::quiet_NaN();
  }
}

void Scanner::scan(int64_t first, int64_t last) {
  const int64_t list_start = queries_.first() * inputs_.args.candidate_stride;
  for_each_piece(first, last, simd::kTileRows, [&](int64_t place, int64_t count) {
    tile_.load(list_start + place, count, last - place - count);
    if (queries_.screen().run) return screen_tile();
    for (int64_t query = 0; query < queries_.count(); ++query) {
      score(query, tile_.all(), tile_.bytes_ahead());
    }
  });
}

void Scanner::screen_tile() {
  simd::Screening job = {.format = row_format(inputs_.args),
                         .metric = inputs_.args.metric,
                         .queries = queries_.screen_queries(),
                         .factors = queries_.factors(),
                         .bars = bars_.data(),
                         .query_count = queries_.count(),
                         .panel = panel_.data(),
                         .passed = passed_.data()};
  tile_.describe(job);
  queries_.screen().run(job);
  for (int64_t query = 0; query < job.query_count; ++query) {
    const simd::RowSet passed = job.passed[query] & tile_.all();
    if (passed == 0) continue;
    score(query, passed, 0);
    bars_[query] = queries_.merit(query, shortlists_[query].bar());
  }
}

void Scanner::score(int64_t query, simd::RowSet rows, int64_t bytes_ahead) {
  const stw_search_args& args = inputs_.args;
  const bool is_double = args.table.dtype == STW_F64;
  Shortlist& shortlist = shortlists_[query];
  simd::Scoring job = {.format = row_format(args),
                       .metric = args.metric,
                       .rows = tile_.rows(rows),
                       .count = simd::kTileRows,
                       .query = queries_.query(query),
                       .bias = tile_.bias(),
                       .bar = shortlist.bar(),
                       .ahead = bytes_ahead,
                       .scores = scores_};
  const bool is_whole = rows == simd::first_rows(simd::kTileRows);
  uint8_t places[simd::kTileRows];
  const char* picked[simd::kTileRows + simd::kScoredAtOnce];
  if (!is_whole) {
    for (job.count = 0; rows != 0; rows &= rows - 1, ++job.count) {
      const int64_t place = places[job.count] = static_cast<uint8_t>(std::countr_zero(rows));
      std::fill_n(picked + job.count, simd::kScoredAtOnce, job.rows[place]);
      if (!job.bias) continue;
      const auto* bias = static_cast<const char*>(job.bias);
      is_double ? std::memcpy(picked_bias_ + 8 * job.count, bias + 8 * place, 8)
                : std::memcpy(picked_bias_ + 4 * job.count, bias + 4 * place, 4);
    }
    job.rows = picked;
    if (job.bias) job.bias = picked_bias_;
  }
  for (simd::RowSet good = simd::score(job); good != 0; good &= good - 1) {
    const int64_t i = std::countr_zero(good);
    const int64_t row = tile_.row_number(is_whole ? i : places[i]);
    if (inputs_.excluded.contains(queries_.first() + query, row)) continue;
    shortlist.offer(
        is_double ? static_cast<double*>(job.scores)[i] : static_cast<float*>(job.scores)[i], row);
  }
}

}  // namespace stw::cpu
