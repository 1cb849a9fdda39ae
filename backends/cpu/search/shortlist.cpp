#include "cpu/search/shortlist.hpp"

#include <algorithm>

namespace stw::cpu {

void Shortlist::absorb(const Shortlist& other) {
  for (int64_t i = 0; i < other.size_; ++i) offer(other.entries_[i]);
}

// A repeated candidate has the same score each time, so sorting brings its entries together.
void Shortlist::sort_and_drop_repeats() {
  std::sort(entries_, entries_ + size_);
  size_ = std::unique(entries_, entries_ + size_) - entries_;
}

void Shortlist::trim() {
  const int64_t k = capacity(*args_) / 2;
  if (args_->candidates.data) {
    sort_and_drop_repeats();
  } else if (size_ >= k) {
    std::nth_element(entries_, entries_ + k - 1, entries_ + size_);
  }
  if (size_ < k) return;
  size_ = k;
  worst_ = entries_[k - 1];
}

void Shortlist::finish(int64_t query) {
  const int64_t k = args_->k;
  if (size_ > k) trim();
  sort_and_drop_repeats();
  for (int64_t i = 0; i < k; ++i) {
    const double score = i < size_ ? score_of(entries_[i].key) : sign() * HUGE_VAL;
    if (args_->table.dtype == STW_F64) {
      static_cast<double*>(args_->values)[query * k + i] = score;
    } else {
      static_cast<float*>(args_->values)[query * k + i] = static_cast<float>(score);
    }
    args_->positions[query * k + i] = (i < size_ ? entries_[i].row : -1) + args_->base;
  }
}

}  // namespace stw::cpu
