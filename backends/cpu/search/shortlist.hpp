// The best rows that a search has seen for one query.
#pragma once

#include <bit>
#include <cmath>
#include <limits>

#include "contract/backend.h"

namespace stw::cpu {

// A short one is kept sorted. In a long one rows pile up to twice k before the worse half is
// dropped, so that each costs constant time on average. The result does not depend on the order of
// the rows.
class Shortlist {
 public:
  // Smaller is better.
  struct Entry {
    int64_t key;
    int64_t row;

    bool operator==(const Entry&) const = default;
    bool operator<(const Entry& other) const {
      return (key < other.key) | ((key == other.key) & (row < other.row));
    }
  };

  static int64_t capacity(const stw_search_args& args) {
    return 2 * std::min(args.k, args.candidate_count);
  }

  // `entries` has that capacity.
  Shortlist(const stw_search_args& args, Entry* entries)
      : args_(&args), entries_(entries), k_(capacity(args) / 2) {}

  // No worse score can still enter. NaN if any can.
  double bar() const { return score_of(worst_.key); }

  // The row that has that score.
  int64_t bar_row() const { return worst_.row; }

  void offer(double score, int64_t row) { offer({key_of(score), row}); }
  void absorb(const Shortlist& other);
  // Writes the query's results.
  void finish(int64_t query);

 private:
  // Up to here, moving entries aside costs less than the mispredicted branches of a selection.
  static constexpr int64_t kMaxSorted = 32;
  static constexpr int64_t kLastKey = std::numeric_limits<int64_t>::max();

  // Its own inverse. It turns the bits of a double into an integer of the same order.
  static int64_t ordered(int64_t bits) { return bits < 0 ? bits ^ kLastKey : bits; }

  double sign() const { return args_->metric == STW_METRIC_SQUARED_DISTANCE ? 1 : -1; }
  int64_t key_of(double score) const {
    if (std::isnan(score)) return args_->nan_last ? kLastKey : ~kLastKey;
    return score == 0 ? 0 : ordered(std::bit_cast<int64_t>(sign() * score));
  }
  double score_of(int64_t key) const {
    return key == 0 ? 0 : sign() * std::bit_cast<double>(ordered(key));
  }

  void offer(const Entry& entry) {
    if (!(entry < worst_)) return;
    if (is_sorted()) return insert(entry);
    entries_[size_++] = entry;
    if (size_ == 2 * k_) trim();
  }
  bool is_sorted() const { return k_ <= kMaxSorted; }
  void insert(const Entry& entry);
  void trim();
  void sort_and_drop_repeats();

  const stw_search_args* args_;
  Entry* entries_;
  int64_t k_;  // at most the number of candidates
  int64_t size_ = 0;
  Entry worst_ = {kLastKey, kLastKey};  // the k-th best, or in a long list that at the last trim
};

}  // namespace stw::cpu
