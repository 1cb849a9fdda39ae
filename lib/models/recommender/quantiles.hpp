// What is usual among ratings or weights, whatever a few wild ones are.
#pragma once

#include "models/recommender/sparse.hpp"

namespace stw::models::recommender {

class Quantiles {
 public:
  // Of a sample of `values`, one for each of the events that have any weight.
  Quantiles(const float* values, const List& events) {
    constexpr int64_t kSample = 1024;
    const auto counts = [](float weight) { return weight > 0; };
    const int64_t stride =
        std::count_if(events.weights, events.weights + events.size(), counts) / kSample + 1;
    for (int64_t i = 0, skip = 0; i < events.size(); ++i) {
      if (!counts(events.weights[i]) || skip-- > 0) continue;
      sorted_.push_back(values[i]);
      skip = stride - 1;
    }
    std::sort(sorted_.begin(), sorted_.end());
  }

  bool is_empty() const { return sorted_.empty(); }
  float median() const { return sorted_[sorted_.size() / 2]; }
  // Without the most extreme hundredth, which is at least one of 20 or more.
  float low() const { return sorted_[left_out()]; }
  float high() const { return sorted_[sorted_.size() - 1 - left_out()]; }

 private:
  size_t left_out() const { return (sorted_.size() + 80) / 100; }

  Vector<float> sorted_;
};

}  // namespace stw::models::recommender
