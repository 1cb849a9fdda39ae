#include "cpu/search/scanner.hpp"

#include <cstring>
#include <memory>

namespace stw::cpu {

Scanner::Scanner(const SearchInputs& inputs, const QueryBatch& queries)
    : inputs_(inputs),
      queries_(queries),
      tile_(inputs.args, inputs.table_end),
      entries_(Shortlist::capacity(inputs.args), queries.count()),
      shortlists_(queries.count()),
      bars_(queries.count()),
      passed_(queries.count()),
      panel_(queries.screen().run ? panel_bytes(row_format(inputs.args)) : 0),
      screening_{.format = row_format(inputs.args),
                 .metric = inputs.args.metric,
                 .queries = queries.screen_queries(),
                 .factors = queries.factors(),
                 .bars = bars_.data(),
                 .query_count = queries.count(),
                 .panel = panel_.data(),
                 .passed = passed_.data()} {
  for (int64_t query = 0; query < queries.count(); ++query) {
    std::construct_at(&shortlists_[query], inputs.args, entries_.data(query));
  }
}

// Rows that several queries score in turn should stay in the first-level cache.
int64_t Scanner::tile_rows() const {
  constexpr int64_t kCachedBytes = 16 << 10;
  if (queries_.screen().run || queries_.count() == 1) return simd::kTileRows;
  const int64_t rows = round_up(kCachedBytes / (tile_.row_bytes() + 1) + 1, simd::kScoredAtOnce);
  return std::min(rows, simd::kTileRows);
}

void Scanner::scan(int64_t first, int64_t last) {
  const int64_t list_start = queries_.first() * inputs_.args.candidate_stride;
  for (int64_t query = 0; queries_.screen().run && query < queries_.count(); ++query)
    update_bar(query, first);
  for_each_piece(first, last, tile_rows(), [&](int64_t place, int64_t count) {
    tile_.load(list_start + place, count, last - place - count);
    if (queries_.screen().run) return screen_tile();
    for (int64_t query = 0; query < queries_.count(); ++query) {
      score(query, tile_.all(), query == 0 ? tile_.bytes_ahead() : 0);
    }
  });
}

// A query of zeros, as in a batch that is padded, ties on all rows. Those that come after the k-th
// best lose that tie, so for them the bar is a little higher.
void Scanner::update_bar(int64_t query, int64_t next_row) {
  const stw_search_args& args = inputs_.args;
  const Shortlist& shortlist = shortlists_[query];
  const bool loses_ties = shortlist.bar() == 0 && shortlist.bar_row() < next_row &&
                          !args.candidates.data && !args.bias.data &&
                          args.metric != STW_METRIC_SQUARED_DISTANCE;
  bars_[query] =
      loses_ties ? std::numeric_limits<float>::min() : queries_.merit(query, shortlist.bar());
}

void Scanner::screen_tile() {
  // A tight bound costs a tile about as much as scoring this many rows that a loose one lets pass.
  constexpr int64_t kTightCost = 6;
  constexpr int64_t kTilesRemembered = 16;
  screening_.tight = recent_passes_ > kTightCost * kTilesRemembered;
  recent_passes_ -= recent_passes_ / kTilesRemembered;
  tile_.describe(screening_);
  queries_.screen().run(screening_);
  const simd::RowSet all = tile_.all();
  for (int64_t query = 0, count = queries_.count(); query < count; ++query) {
    const simd::RowSet passed = passed_[query] & all;
    if (passed == 0) continue;
    recent_passes_ += std::popcount(passed);
    score(query, passed, 0);
    update_bar(query, tile_.row_number(0) + simd::kTileRows);
  }
}

void Scanner::score(int64_t query, simd::RowSet rows, int64_t bytes_ahead) {
  const stw_search_args& args = inputs_.args;
  const bool is_double = args.table.dtype == STW_F64;
  Shortlist& shortlist = shortlists_[query];
  simd::Scoring job = {.format = row_format(args),
                       .metric = args.metric,
                       .rows = tile_.rows(rows),
                       .count = static_cast<int64_t>(std::bit_width(rows)),
                       .query = queries_.query(query),
                       .bias = tile_.bias(),
                       .bar = shortlist.bar(),
                       .ahead = bytes_ahead,
                       .scores = scores_};
  const bool is_whole = rows == tile_.all();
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
