// From the sum of a text's rows to a score for each label, and back.
//
// Labels and columns are both in three groups, any of which may be empty:
//   1. The labels of a network from elsewhere, which its linear layer scores from its columns.
//   2. Up to 512 labels with a column each.
//   3. Further labels, each the sum of four among 508 shared columns, so that the table's width is
//      bounded. No two of them share more than one column.
#pragma once

#include "models/common/table.hpp"

namespace stw::models::classifier {

struct LabelChange {
  int32_t label;
  float amount;
};

class OutputLayer {
 public:
  // A network's scores are its logits divided by this, which makes them as large as other scores.
  static constexpr float kLogitsPerScore = 4;

  OutputLayer() = default;
  // f32 [labels, width] and [labels].
  OutputLayer(Table weight, Array<float> bias);

  const Table& weight() const { return weight_; }
  const Array<float>& bias() const { return bias_; }

  int64_t max_labels() const;
  // The fewest columns that serve so many labels.
  int64_t width_for(int64_t labels) const;

  void score(const float* sums, std::span<float> scores) const;
  // Sets `columns` to what, added to the sums, moves each label's score by about its amount. It
  // returns the sum of the amounts times the moves, which is that of their squares unless the
  // labels share columns.
  float spread(std::span<const LabelChange> changes, std::span<float> columns) const;

 private:
  int64_t network_labels() const { return bias_.size(); }
  int64_t network_width() const { return network_labels() > 0 ? weight_.width() : 0; }

  Table weight_;
  Array<float> bias_;
  float weight_norm_ = 1;  // the root mean square of its rows' lengths
};

}  // namespace stw::models::classifier
