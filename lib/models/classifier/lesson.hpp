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
  Lesson(const Parameters& model, const Examples& examples, int64_t labels);

  // For Examples::renumber: the row here of each of their features, or -1.
  std::span<const int32_t> numbering() const { return numbering_; }

  int64_t labels() const { return labels_; }
  Table& table() { return table_; }
  std::span<const float> variances() const { return variances_; }
  // What the examples have told of each row. It is added to the inverse of the variance.
  std::span<float> information() { return information_; }

  // Changes the model whole or not at all. `more` is the rest of that change, and cannot fail.
  void write_to(Parameters& model, const keys::KeyList& added_labels,
                const Exclusively& exclusively, const std::function<void()>& more);

 private:
  void choose_rows(const Parameters& model, const Examples& examples, int64_t width);
  void copy_rows(const Parameters& model, int64_t width);

  int64_t labels_;
  Vector<int32_t> numbering_;
  // The model's rows come first, and then those of the new features.
  Vector<int64_t> model_rows_;
  Vector<Feature> new_features_;
  Table table_;
  Vector<float> variances_, information_;
};

}  // namespace stw::models::classifier
