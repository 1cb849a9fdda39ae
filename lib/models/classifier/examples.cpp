#include "models/classifier/examples.hpp"

namespace stw::models::classifier {

void Examples::add(const Featurizer& featurizer, std::span<const std::string_view> texts,
                   std::span<const LabelSet> labels) {
  // A share takes some hundred microseconds, and a round's vectors stay in the cache.
  constexpr size_t kShareBytes = 16 << 10, kTextBytes = 16, kSharesAtOnce = 16;
  for (size_t end = 0; end < texts.size();) {
    Vector<size_t> bounds = {end};
    while (end < texts.size() && bounds.size() <= kSharesAtOnce) {
      for (size_t bytes = 0; end < texts.size() && bytes < kShareBytes; ++end)
        bytes += texts[end].size() + kTextBytes;
      bounds.push_back(end);
    }
    std::vector<SparseVectors> shares(bounds.size() - 1);
    text::in_parallel(shares.size(), [&](size_t i, int64_t /*worker*/) {
      shares[i] = featurizer.vectors_of(texts.subspan(bounds[i], bounds[i + 1] - bounds[i]));
    });
    for (size_t i = 0; i < shares.size(); ++i) add(shares[i], &labels[bounds[i]]);
  }
}

void Examples::add(const SparseVectors& vectors, const LabelSet* labels) {
  const auto size = static_cast<int64_t>(vectors.features.size());
  if (index_->size() + size > INT32_MAX)
    fail(STW_ERROR_MEMORY, "texts", "the texts have too many features to learn in one call");
  Vector<int32_t> rows(vectors.features.size());
  index_->number({reinterpret_cast<const char*>(vectors.features.begin()), nullptr, size},
                 rows.data());
  frequencies_.resize(static_cast<size_t>(index_->size()));
  Entry* const entries = allocate_entries(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    entries[i] = {rows[i], vectors.values[i]};
    ++frequencies_[rows[i]];
  }
  for (int64_t text = 0; text < vectors.count(); ++text) {
    const size_t first = vectors.bounds[text];
    list_.push_back({{entries + first, vectors.bounds[text + 1] - first}, labels[text]});
  }
  text_count_ += vectors.count();
  entry_count_ += size;
}

// Large blocks get huge pages, which matter since training reads them in a random order.
Entry* Examples::allocate_entries(size_t count) {
  if (spare_.size() < count) {
    const size_t size = std::max<size_t>(count, std::min<int64_t>(entry_count_, 1 << 20));
    blocks_.push_back(
        Tensor::allocate(nullptr, STW_U8, {static_cast<int64_t>(size), int64_t{sizeof(Entry)}}));
    spare_ = {blocks_.back().data<Entry>(), size};
  }
  return std::exchange(spare_, spare_.subspan(count)).data();
}

void Examples::close() {
  const auto* features = reinterpret_cast<const Feature*>(index_->list().bytes);
  features_.assign(features, features + index_->size());
  index_.reset();
}

void Examples::renumber(int64_t first, int64_t last, std::span<const int32_t> rows) {
  for (int64_t place = first; place < last; ++place) {
    std::span<Entry>& entries = list_[place].entries;
    size_t kept = 0;
    for (const auto [row, value] : entries) {
      entries[kept] = {rows[row], value};
      kept += rows[row] >= 0 ? 1 : 0;
    }
    entries = entries.first(kept);
  }
}

}  // namespace stw::models::classifier
