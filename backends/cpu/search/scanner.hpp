// One thread's part in a search: it takes rows past a batch of queries, and keeps the best for
// each.
#pragma once

#include "cpu/search/excluded_rows.hpp"
#include "cpu/search/query_batch.hpp"
#include "cpu/search/shortlist.hpp"
#include "cpu/search/tiles.hpp"

namespace stw::cpu {

// What all threads of a search share.
struct SearchInputs {
  explicit SearchInputs(const stw_search_args& args)
      : args(args), excluded(args), table_end(args) {}

  const stw_search_args& args;
  ExcludedRows excluded;
  TableEnd table_end;
};

class Scanner {
 public:
  // It starts with empty shortlists for the queries that `queries` holds now.
  Scanner(const SearchInputs& inputs, const QueryBatch& queries);

  // Those places in the batch's list of candidates.
  void scan(int64_t first, int64_t last);
  Shortlist& shortlist(int64_t query) const { return shortlists_[query]; }

 private:
  int64_t tile_rows() const;
  void update_bar(int64_t query, int64_t next_row);
  void screen_tile();
  void score(int64_t query, simd::RowSet rows, int64_t bytes_ahead);

  const SearchInputs& inputs_;
  const QueryBatch& queries_;
  SearchTile tile_;
  Scratch<Shortlist::Entry> entries_;
  Scratch<Shortlist> shortlists_;
  Scratch<float> bars_;  // of the screen
  Scratch<simd::RowSet> passed_;
  Scratch<char> panel_;
  simd::Screening screening_;
  int64_t recent_passes_ = 0;  // a decaying sum over the last tiles
  alignas(64) char scores_[8 * simd::kTileRows] = {};
  alignas(64) char picked_bias_[8 * simd::kTileRows] = {};
};

}  // namespace stw::cpu
