// Sums a short row-sparse gradient by row without sorting it. Most rows of a small batch are named
// once, and the values of those are used where they lie.
#pragma once

#include <optional>
#include <span>

#include "cpu/host.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {

// Numbers the rows that an update names, in the order in which they first appear.
class DistinctRows {
 public:
  // Checks the indices.
  DistinctRows(const stw_update& update, int64_t members);

  int64_t count = 0;
  int64_t* rows;
  uint16_t* first_members;    // of each row
  bool has_long_run = false;  // a row is named so often that its sum would drift (long_sums.hpp)
  int64_t repeat_count = 0;
  simd::Repeat* repeats;  // all other members, in order

 private:
  template <bool kHashed, bool kDrops>
  void add(const int64_t* named, int64_t size, const int64_t* sources, int64_t first_member);

  int table_bits_;
  Scratch<char> space_;
  uint16_t* table_;  // the number of a row plus 1, or 0
};

class ShortMerge {
 public:
  // The update's members if it is short and simple enough, and otherwise 0.
  static int64_t members_of(const stw_update& update);
  // Whether two such updates name the same rows, as a table and its biases do.
  static bool name_same_rows(const stw_update& a, const stw_update& b);

  // `alike` is the merge of an update that names the same rows, or null.
  ShortMerge(const stw_update& update, const ShortMerge* alike, bool is_cached);

  // If not, it has summed nothing, and the gradient must be sorted after all.
  bool is_done() const { return !distinct_.has_long_run; }
  std::span<const int64_t> rows() const {
    return {distinct_.rows, static_cast<size_t>(distinct_.count)};
  }
  // For each of those, the address of its gradient.
  const int64_t* addresses() const { return space_.data(); }

 private:
  int64_t members_;
  std::optional<DistinctRows> own_;
  const DistinctRows& distinct_;
  Scratch<int64_t> space_;
};

}  // namespace stw::cpu
