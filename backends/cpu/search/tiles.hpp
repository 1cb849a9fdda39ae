// Brings a search's rows to its inner loops, a tile at a time. Rows are read where they lie, unless
// their columns are not adjacent.
#pragma once

#include "cpu/host.hpp"
#include "cpu/simd/search.hpp"

namespace stw::cpu {

// The inner loops read past the end of a row, which they must not do at the end of the table. So
// the last rows are read from a copy that has room after it.
class TableEnd {
 public:
  explicit TableEnd(const stw_search_args& args);

  bool is_near(const char* row) const { return reinterpret_cast<uintptr_t>(row) >= first_; }
  // Points those of a tile's `rows` that are too near the end at their copies.
  void redirect(const char** rows) const;

 private:
  uintptr_t first_ = UINTPTR_MAX;  // the address that the copy starts from
  Scratch<char> copy_;
};

class SearchTile {
 public:
  SearchTile(const stw_search_args& args, const TableEnd& end);

  // Moves to `count` candidates, from that place in their list, of which `more` follow.
  void load(int64_t first, int64_t count, int64_t more);

  simd::RowSet all() const { return simd::first_rows(count_); }
  int64_t row_number(int64_t index) const { return listed_ ? listed_[index] : first_ + index; }
  // The addresses of a whole tile of rows, of which the `wanted` ones are valid. Those past the
  // last repeat it.
  const char* const* rows(simd::RowSet wanted) {
    if ((wanted & uncopied_) != 0) copy_rows(wanted & uncopied_);
    return rows_;
  }
  // In the compute type; null if there is none.
  const void* bias() const { return args_.bias.data ? bias_ : nullptr; }
  int64_t row_bytes() const { return row_bytes_; }
  // How far past a row the hardware should be asked to read.
  int64_t bytes_ahead() const { return bytes_ahead_; }

  // Fills in what the screen needs of the tile.
  void describe(simd::Screening& job);

 private:
  void list_candidates(int64_t first, int64_t count, int64_t more);
  void load_bias();
  void copy_rows(simd::RowSet wanted);

  const stw_search_args& args_;
  const TableEnd& end_;
  simd::Table table_;
  int64_t row_bytes_;
  int64_t bytes_ahead_ = 0;
  Scratch<char> copies_;
  simd::RowSet uncopied_ = 0;
  int64_t first_ = 0, count_ = 0;
  const int64_t* listed_ = nullptr;  // the row numbers, if they are candidates
  int64_t numbers_[2 * simd::kTileRows];
  const char* rows_[simd::kTileRows];
  alignas(64) char bias_[8 * simd::kTileRows] = {};
  alignas(64) float single_bias_[simd::kTileRows];
};

}  // namespace stw::cpu
