// A sparse vector's score for each label. Prediction and training both use it.
#pragma once

#include "models/classifier/output_layer.hpp"

namespace stw::models::classifier {

class Scorer {
 public:
  // The table, which may be quantised, and the layer must outlive it.
  Scorer(const Table& table, const OutputLayer& output, int64_t labels);

  // Of the weighted sum of these rows, which must exist. The scores last until the next call.
  std::span<float> scores(std::span<const int64_t> rows, const float* values);

 private:
  const Table& table_;
  const OutputLayer& output_;
  Vector<float> sums_, scores_;
};

// For scores that come from a file's numbers.
void require_finite(std::span<const float> values);

}  // namespace stw::models::classifier
