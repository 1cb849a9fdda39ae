// Predicts a rating as the product of a user's vector and an item's. Each has its bias in the
// column of its stw_side, where the other has 1.
#pragma once

#include <strewn/recommender.h>

#include "cpu/simd/ridge.hpp"
#include "models/recommender/features.hpp"

namespace stw::models::recommender {

constexpr stw_side other(stw_side side) { return 1 - side; }

// In mean weights.
constexpr float kMaxMass = 256;

struct Rater {
  struct Side {
    Side() = default;
    // Of zeros, with a penalty of 1.
    Side(int64_t rows, int64_t width);

    Table vectors;
    Array<float> masses;  // the sum of each row's weights
    Table feature_vectors;
    // For each column: a row's penalty, what each unit of its mass adds to that, and the mean
    // square of the other side's values.
    Array<float> penalty, penalty_by_mass, other_square;
  };

  int64_t width() const { return sides[STW_USERS].vectors.width(); }

  // The vectors are fitted to these, in which a wild rating or weight is cut short.
  float target_of(float rating) const {
    return (std::clamp(rating, lowest, highest) - mean) / deviation;
  }
  float mass_of(float weight) const { return std::min(weight / mean_weight, kMaxMass); }
  float rating_of(float target) const {
    return std::clamp(mean + deviation * target, lowest, highest);
  }

  // f32 [rows, width]. kMissing stands for a row with no events. `features_of(row)` gives a List.
  Tensor vectors_of(stw_side side, std::span<const int64_t> rows,
                    const std::function<List(int64_t)>& features_of) const;

  float mean = 0, deviation = 1, lowest = 0, highest = 0, mean_weight = 1;
  std::array<Side, 2> sides;
};

}  // namespace stw::models::recommender
