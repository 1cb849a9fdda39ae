// A bounded random sample of the features that each label's texts have had, which keeps a model
// from forgetting. A lesson on some labels is rehearsed with made-up examples of the others, drawn
// from their samples. Without those, nothing would tell a new label which texts are not its own.
//
// A sample pools all of a label's texts in a random order.
#pragma once

#include "models/classifier/examples.hpp"

namespace stw::models::classifier {

// Made-up examples, with one label each. At first their entries have the model's rows.
struct Rehearsal {
  Vector<Entry> entries;
  Vector<size_t> bounds = {0};  // of each example's entries
  Vector<int32_t> labels;
};

class LabelSamples {
 public:
  LabelSamples() = default;
  // Of at most so many labels.
  LabelSamples(const ModelFile& file, int64_t labels);
  void save(io::Archive& archive) const;
  LabelSamples halved() const { return with_capacity(capacity_ / 2); }

  // As many examples of each label as bring the lesson near the mix of labels that came before it.
  // `rows` is the table's number of them.
  Rehearsal rehearsal(const LabelSets& lesson, int64_t rows, uint64_t key) const;

  // As an Array's: for so many labels in all, and so many more entries.
  struct Room {
    int64_t labels, entries;
  };
  bool has_room(Room room) const;
  void reserve(Room room);
  void resize(int64_t labels) noexcept;
  // The example's rows are places in `rows`, which has those of the model.
  // `secret` is the key of the random order, and must not go into the file.
  void add(const Example& example, std::span<const int64_t> rows, uint64_t secret) noexcept;

 private:
  int64_t labels() const { return texts_.size(); }
  int64_t capacity_for(Room room) const;
  LabelSamples with_capacity(int64_t capacity) const;
  void make_up(int32_t label, int64_t rows, uint64_t key, Rehearsal& out) const;

  int64_t capacity_ = 0;            // of each label's sample
  Array<int64_t> texts_, entries_;  // how many each label has had
  Array<int32_t> sizes_;            // of the samples
  Array<int32_t> rows_;             // [labels, capacity]
  Array<uint8_t> values_;           // likewise, as codes
};

}  // namespace stw::models::classifier
