#include "models/classifier/calibration.hpp"

#include <algorithm>
#include <cmath>

namespace stw::models::classifier {
namespace {

// The prior is normal, with this precision. Its slope grows with the log of the number of rivals,
// which would otherwise take most of the probability even from a text that has been learned.
constexpr double kPriorPrecision = 0.5, kSlopePerLogRival = 0.7;
// The least slope keeps the labels in order, even if held-out texts are no better than chance.
constexpr double kMinSlope = 0.5;
// A text that has been learned scores nearly 2 for its labels, and should then get them.
constexpr double kMaxMidpoint = 1.4;
constexpr int kMaxNewtonSteps = 20;

// Of a softmax: the sum of its odds, and the mean and the variance of the scores under it.
struct Moments {
  Moments(std::span<const float> scores, double slope) {
    for (const float score : scores) {
      const double odds = std::exp(static_cast<float>(slope) * score);
      total += odds;
      mean += odds * score;
      variance += odds * score * score;
    }
    mean /= total;
    variance = variance / total - mean * mean;
  }
  double total = 0, mean = 0, variance = 0;
};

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
  const auto scale = static_cast<float>((1 - noise) / total);
  for (float& score : scores) score = std::min(score * scale + noise / scores.size(), 1.0F);
}

HeldOut::HeldOut(int64_t labels, bool multi_label)
    : labels_(labels), multi_label_(multi_label), prior_slope_(Calibration().slope) {
  if (!multi_label) prior_slope_ += kSlopePerLogRival * std::log(static_cast<double>(labels - 1));
}

void HeldOut::add(std::span<const float> scores, LabelSet right) {
  // A softmax is the same with its best score at 0, and cannot overflow.
  const float zero = multi_label_ ? 1 : *std::max_element(scores.begin(), scores.end());
  for (const float score : scores) scores_.push_back(score - zero);
  for (const int32_t label : right) right_.push_back(scores[label] - zero);
}

HeldOut::Derivatives HeldOut::derivatives(double slope, double offset) const {
  Derivatives sum;
  if (multi_label_) {
    for (const float score : scores_) {
      const auto logit = static_cast<float>(slope * score + offset);
      const float odds = std::exp(-std::abs(logit));
      const double probability = (logit > 0 ? 1 : odds) / (1 + odds);
      const double variance = probability * (1 - probability);
      sum.loss += std::max(logit, 0.0F) + std::log(1 + odds);
      sum.by_slope += probability * score;
      sum.by_offset += probability;
      sum.by_slope_twice += variance * score * score;
      sum.by_both += variance * score;
      sum.by_offset_twice += variance;
    }
  } else {
    for (size_t text = 0; text < right_.size(); ++text) {
      const Moments softmax(scores_of(text), slope);
      sum.loss += std::log(softmax.total);
      sum.by_slope += softmax.mean;
      sum.by_slope_twice += softmax.variance;
    }
  }
  for (const float score : right_) {
    sum.loss -= slope * score + offset;
    sum.by_slope -= score;
    sum.by_offset -= multi_label_ ? 1 : 0;
  }
  const double excess = slope - prior_slope_;
  sum.loss += kPriorPrecision * (excess * excess + offset * offset) / 2;
  sum.by_slope += kPriorPrecision * excess;
  sum.by_offset += kPriorPrecision * offset;
  sum.by_slope_twice += kPriorPrecision;
  sum.by_offset_twice += kPriorPrecision;
  return sum;
}

// Newton's method on a convex loss, with a step that is halved until it gains.
HeldOut::Fitted HeldOut::fit() const {
  double slope = prior_slope_, offset = 0, length = 1;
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
  // The logit at a score of 0 stays, since most labels score about that.
  const double midpoint = std::min(1 - offset / slope, kMaxMidpoint);
  if (midpoint == kMaxMidpoint) slope = (slope - offset) / midpoint;
  return {{static_cast<float>(slope), static_cast<float>(midpoint)}, at.loss};
}

// Expectation maximisation: a text bears on the slope as far as its label seems to be no noise.
Calibration HeldOut::with_noise(Calibration start) const {
  constexpr int kRounds = 8;
  constexpr double kCleanPriorTexts = 50;
  const double chance = 1 / static_cast<double>(labels_);
  double slope = start.slope, noise = 0.03;
  for (int round = 0; round < kRounds; ++round) {
    double noisy = 0, by_slope_twice = kPriorPrecision;
    double by_slope = kPriorPrecision * (slope - prior_slope_);
    for (size_t text = 0; text < right_.size(); ++text) {
      const Moments softmax(scores_of(text), slope);
      const double if_clean = (1 - noise) * std::exp(slope * right_[text]) / softmax.total;
      const double clean = if_clean / (if_clean + noise * chance);
      noisy += 1 - clean;
      by_slope += clean * (softmax.mean - right_[text]);
      by_slope_twice += clean * softmax.variance;
    }
    noise = std::max(noisy / (static_cast<double>(right_.size()) + kCleanPriorTexts), 1e-6);
    slope =
        std::clamp(slope - by_slope / by_slope_twice, std::max(slope / 2, kMinSlope), slope * 2);
  }
  return {static_cast<float>(slope), start.midpoint, static_cast<float>(noise)};
}

}  // namespace stw::models::classifier
