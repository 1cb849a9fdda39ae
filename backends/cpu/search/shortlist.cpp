#include "cpu/search/shortlist.hpp"

#include <algorithm>

namespace stw::cpu {

void Shortlist::absorb(const Shortlist& other) {
  for (int64_t i = 0; i < other.size_; ++i) offer(other.entries_[i]);
}

void Shortlist::insert(const Entry& entry) {
  if (args_->candidates.data && std::binary_search(entries_, entries_ + size_, entry)) return;
  size_ = std::min(size_ + 1, k_);
  Entry* place = entries_ + size_ - 1;
  for (; place != entries_ && entry < place[-1]; --place) *place = place[-1];
  *place = entry;
  if (size_ == k_) worst_ = entries_[k_ - 1];
}

// A repeated candidate has the same score each time, so sorting brings its entries together.
void Shortlist::sort_and_drop_repeats() {
  std::sort(entries_, entries_ + size_);
  size_ = std::unique(entries_, entries_ + size_) - entries_;
}

void Shortlist::trim() {
  if (args_->candidates.data) {
    sort_and_drop_repeats();
  } else if (size_ >= k_) {
    std::nth_element(entries_, entries_ + k_ - 1, entries_ + size_);
  }
  if (size_ < k_) return;
  size_ = k_;
  worst_ = entries_[k_ - 1];
}

void Shortlist::finish(int64_t query) {
  const int64_t k = args_->k;
  if (size_ > k) trim();
  if (!is_sorted()) sort_and_drop_repeats();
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
