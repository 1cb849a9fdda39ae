// The rows that some examples touch, copied out of a model so that it can go on answering while
// they are trained, and then written back. Its cost is that of those rows.
#pragma once

#include "models/classifier/examples.hpp"
#include "models/classifier/parameters.hpp"

namespace stw::models::classifier {

// Runs a change to the model while no reader is at work.
using Exclusively = std::function<void(const std::function<void()>& change)>;

class Lesson {
 public:
  // It chooses which new features get rows. `labels` counts those that the examples add.
  // A rehearsal is given the numbering here. Rows that only it has do not move.
  Lesson(const Parameters& model, const Examples& examples, int64_t labels,
         Rehearsal* rehearsal = nullptr);

  // For Examples::renumber: the row here of each of their features, or -1.
  std::span<const int32_t> numbering() const { return numbering_; }

  int64_t labels() const { return labels_; }
  Table& table() { return table_; }
  std::span<const float> variances() const { return variances_; }
  // What the examples have told of each row. It is added to the inverse of the variance.
  std::span<float> information() { return information_; }

  // Changes the model whole or not at all.
  void write_to(Parameters& model, const keys::KeyList& added_labels,
                const Exclusively& exclusively);

 private:
  void choose_rows(const Parameters& model, const Examples& examples, int64_t width);
  void add_rows_of(Rehearsal& rehearsal);
  void copy_rows(const Parameters& model, int64_t width);

  const Examples& examples_;
  int64_t labels_;
  uint64_t secret_;  // the key of the shuffles that the model keeps
  Vector<int32_t> numbering_;
  // Each row's place in the model: those that it has, those of new features, and the rehearsal's.
  Vector<int64_t> model_rows_;
  Vector<Feature> new_features_;
  Table table_;
  Vector<float> variances_, information_;
};

}  // namespace stw::models::classifier
