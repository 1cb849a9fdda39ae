// Labelled texts as sparse vectors over numbered features, which is what training goes through.
#pragma once

#include <optional>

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

  // Ends the adding of texts, and frees the hash table that numbered their features.
  void close();

  int64_t count() const { return std::ssize(list_); }
  int64_t text_count() const { return text_count_; }
  const Example& operator[](int64_t place) const { return list_[place]; }
  int64_t entry_count() const { return entry_count_; }

  // Once closed: in the order of their coming, and the number of texts that have each.
  std::span<const Feature> features() const { return features_; }
  std::span<const int32_t> frequencies() const { return frequencies_; }

  // Gives the entries of some examples other rows. Those whose new row is negative go.
  void renumber(int64_t first, int64_t last, std::span<const int32_t> rows);

  // These go at the end, after all texts. Their entries are not copied.
  void add_made_up(const Example& example) { list_.push_back(example); }

 private:
  void add(const SparseVectors& vectors, const LabelSet* labels);
  Entry* allocate_entries(size_t count);

  std::optional<keys::KeySet> index_{STW_KEYS_INTEGER};
  Vector<Feature> features_;
  Vector<int32_t> frequencies_;
  Vector<Example> list_;
  Vector<Tensor> blocks_;   // of entries
  std::span<Entry> spare_;  // the rest of the last block
  int64_t text_count_ = 0, entry_count_ = 0;
};

}  // namespace stw::models::classifier
