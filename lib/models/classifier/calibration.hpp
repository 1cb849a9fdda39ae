// From scores to probabilities, and how that is fitted to texts that the model has not learned.
#pragma once

#include "models/classifier/label_sets.hpp"

namespace stw::models::classifier {

// With one label a text, the probabilities are the softmax of `slope * score`, with the share
// `noise` spread evenly, for labels that have nothing to do with their texts. With several, each is
// the sigmoid of `slope * (score - midpoint)`.
struct Calibration {
  float slope = 3, midpoint = 1, noise = 0;

  void to_probabilities(std::span<float> scores, bool multi_label) const;
};

class HeldOut {
 public:
  HeldOut(int64_t labels, bool multi_label);

  void add(std::span<const float> scores, LabelSet right);

  struct Fitted {
    Calibration calibration;
    double loss;  // summed over the texts
  };
  // The most probable calibration. With few texts it stays near the prior.
  Fitted fit() const;
  // For one label a text: goes on from that fit, which has no noise.
  Calibration with_noise(Calibration start) const;

 private:
  // Those of the loss, by the slope and by the logit at a score of 1.
  struct Derivatives {
    double loss = 0;
    double by_slope = 0, by_offset = 0;
    double by_slope_twice = 0, by_both = 0, by_offset_twice = 0;
  };
  Derivatives derivatives(double slope, double offset) const;
  std::span<const float> scores_of(size_t text) const {
    return std::span(scores_).subspan(text * labels_, labels_);
  }

  int64_t labels_;
  bool multi_label_;
  double prior_slope_;
  Vector<float> scores_;  // [texts, labels]
  Vector<float> right_;   // the scores of the right labels
};

}  // namespace stw::models::classifier
