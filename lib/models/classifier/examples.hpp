// Labelled texts as sparse vectors over numbered features, which is what training goes through.
#pragma once

#include "models/classifier/featurizer.hpp"
#include "models/classifier/label_sets.hpp"

namespace stw::models::classifier {

struct Entry {
  int32_t row;
  float value;
};

struct Example {
  std::span<Entry> entries;
  LabelSet labels;  // not owned
};

class Examples {
 public:
  // The pool's threads share the texts, which are valid UTF-8. An entry's row is its feature's
  // place among `features`.
  void add(const Featurizer& featurizer, std::span<const std::string_view> texts,
           std::span<const LabelSet> labels);

  int64_t count() const { return std::ssize(list_); }
  const Example& operator[](int64_t place) const { return list_[place]; }
  int64_t entry_count() const { return entry_count_; }

  // In the order of their coming, and the number of texts that have each.
  std::span<const Feature> features() const;
  std::span<const int32_t> frequencies() const { return frequencies_; }

  // Gives the entries of some examples other rows. Those whose new row is negative go.
  void renumber(int64_t first, int64_t last, std::span<const int32_t> rows);

 private:
  void add(const SparseVectors& vectors, const LabelSet* labels);

  keys::KeySet features_{STW_KEYS_INTEGER};
  Vector<int32_t> frequencies_;
  Vector<Example> list_;
  std::vector<Vector<Entry>> blocks_;
  int64_t entry_count_ = 0;
};

}  // namespace stw::models::classifier
