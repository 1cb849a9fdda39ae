#include "models/classifier/calibration.hpp"

#include <algorithm>
#include <cmath>

namespace stw::models::classifier {
namespace {

// The prior is normal about the default, with this precision.
constexpr double kPriorPrecision = 0.5;
// The least slope keeps the order of the labels, even where held-out texts are no better than
// chance.
constexpr double kMinSlope = 0.5;
constexpr int kMaxNewtonSteps = 20;

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

}  // namespace

void Calibration::to_probabilities(std::span<float> scores, bool multi_label) const {
  if (multi_label) {
    for (float& score : scores) score = sigmoid(slope * (score - midpoint));
    return;
  }
  const float best = *std::max_element(scores.begin(), scores.end());
  double total = 0;
  for (float& score : scores) total += score = std::exp(slope * (score - best));
  for (float& score : scores) score /= static_cast<float>(total);
}

void HeldOut::add(std::span<const float> scores, LabelSet right) {
  // A softmax is the same with its best score at 0, and cannot overflow.
  const float zero = multi_label_ ? 1 : *std::max_element(scores.begin(), scores.end());
  for (const float score : scores) scores_.push_back(score - zero);
  for (const int32_t label : right) right_.push_back(scores[label] - zero);
}

HeldOut::Derivatives HeldOut::derivatives(double slope, double offset) const {
  Derivatives sum;
  for (size_t first = 0; first < scores_.size(); first += labels_) {
    double total = 0, mean = 0, mean_square = 0;
    for (const float score : std::span(scores_).subspan(first, labels_)) {
      const auto logit = static_cast<float>(slope * score + offset);
      if (multi_label_) {
        const double odds = std::exp(-std::abs(logit));
        const double probability = (logit > 0 ? 1 : odds) / (1 + odds);
        const double variance = probability * (1 - probability);
        sum.loss += std::max(logit, 0.0F) + std::log(static_cast<float>(1 + odds));
        sum.by_slope += probability * score;
        sum.by_offset += probability;
        sum.by_slope_twice += variance * score * score;
        sum.by_both += variance * score;
        sum.by_offset_twice += variance;
      } else {
        const double odds = std::exp(logit);
        total += odds;
        mean += odds * score;
        mean_square += odds * score * score;
      }
    }
    if (multi_label_) continue;
    mean /= total;
    sum.loss += std::log(total);
    sum.by_slope += mean;
    sum.by_slope_twice += mean_square / total - mean * mean;
  }
  for (const float score : right_) {
    sum.loss -= slope * score + offset;
    sum.by_slope -= score;
    sum.by_offset -= multi_label_ ? 1 : 0;
  }
  const double excess = slope - Calibration().slope;
  sum.loss += kPriorPrecision * (excess * excess + offset * offset) / 2;
  sum.by_slope += kPriorPrecision * excess;
  sum.by_offset += kPriorPrecision * offset;
  sum.by_slope_twice += kPriorPrecision;
  sum.by_offset_twice += kPriorPrecision;
  return sum;
}

// Newton's method on a convex loss, with a step that is halved until it gains.
HeldOut::Fitted HeldOut::fit() const {
  double slope = Calibration().slope, offset = 0, length = 1;
  Derivatives at = derivatives(slope, offset);
  for (int step = 0; step < kMaxNewtonSteps; ++step) {
    const double determinant = at.by_slope_twice * at.by_offset_twice - at.by_both * at.by_both;
    const double newton =
        (at.by_both * at.by_offset - at.by_offset_twice * at.by_slope) / determinant;
    const double slope_step = std::max(newton, kMinSlope - slope);
    const double offset_step = -(at.by_offset + at.by_both * slope_step) / at.by_offset_twice;
    const double promised_gain = -(slope_step * at.by_slope + offset_step * at.by_offset) / 2;
    if (promised_gain < 0.1) break;
    const Derivatives next =
        derivatives(slope + length * slope_step, offset + length * offset_step);
    if (next.loss < at.loss) {
      slope += length * slope_step;
      offset += length * offset_step;
      at = next;
      length = 1;
    } else {
      length /= 2;
    }
  }
  return {{static_cast<float>(slope), static_cast<float>(1 - offset / slope)}, at.loss};
}

}  // namespace stw::models::classifier
