// The labels of a batch of texts.
#pragma once

#include "models/common/id_index.hpp"

namespace stw::models::classifier {

// A text's labels, as places among a model's, in rising order and each once.
using LabelSet = std::span<const int32_t>;

class LabelSets {
 public:
  int64_t count() const { return std::ssize(ends_); }
  LabelSet operator[](int64_t text) const {
    const int64_t start = text == 0 ? 0 : ends_[text - 1];
    return {places_.data() + start, static_cast<size_t>(ends_[text] - start)};
  }
  // In any order, and with any repeats.
  void add(std::span<const int64_t> places);

 private:
  Vector<int32_t> places_;
  Vector<int64_t> ends_;
};

// As the C API is given them, and checked against the number of texts.
class GivenLabels {
 public:
  // `counts` is i64 on the host, or null for one label a text.
  GivenLabels(Ids ids, Tensor counts, int64_t texts);

  const Ids& ids() const { return ids_; }
  bool has_counts() const { return static_cast<bool>(counts_); }
  void require_one_each() const;

  // The ids that `labels` lacks, and every text's places once those are appended to it. It refuses
  // the first id that would make more than `limit`.
  struct Numbered {
    LabelSets sets;
    keys::KeySet added;
  };
  Numbered number(const IdIndex& labels, int64_t limit) const;
  // The same for a comparison: any id that `labels` lacks gets a place past its end.
  LabelSets find(const IdIndex& labels) const;

 private:
  LabelSets in_sets(std::span<const int64_t> places) const;
  [[noreturn]] void refuse_count(int64_t text, const std::string& problem) const;

  Ids ids_;
  Tensor counts_;
  int64_t texts_;
};

}  // namespace stw::models::classifier
