#include "models/classifier/output_layer.hpp"

#include <cmath>

namespace stw::models::classifier {
namespace {

constexpr int64_t kOwnColumns = 512;

// A shared label is a line over the integers modulo a prime, and has the column in each group that
// the line passes through. Two lines meet at most once.
constexpr int64_t kGroups = 4, kGroupColumns = 127;
constexpr float kSharedWeight = 0.5F;  // 1 / sqrt(kGroups)
constexpr int64_t kMaxLabels = 16384;
static_assert(kMaxLabels <= kOwnColumns + kGroupColumns * kGroupColumns);

int64_t shared_column(int64_t line, int64_t group) {
  return group * kGroupColumns + (line + line / kGroupColumns * group) % kGroupColumns;
}

// Lines of one slope lie side by side, so each group adds two runs of columns to their scores.
void score_shared(const float* sums, std::span<float> scores) {
  std::ranges::fill(scores, 0.0F);
  for (int64_t first = 0; first < std::ssize(scores); first += kGroupColumns) {
    const int64_t count = std::min<int64_t>(kGroupColumns, std::ssize(scores) - first);
    float* const out = scores.data() + first;
    for (int64_t group = 0; group < kGroups; ++group) {
      const int64_t column = shared_column(first, group);
      const int64_t wrap = std::min(count, (group + 1) * kGroupColumns - column);
      for (int64_t i = 0; i < wrap; ++i) out[i] += kSharedWeight * sums[column + i];
      for (int64_t i = wrap; i < count; ++i)
        out[i] += kSharedWeight * sums[column + i - kGroupColumns];
    }
  }
}

}  // namespace

OutputLayer::OutputLayer(Table weight, Array<float> bias)
    : weight_(std::move(weight)), bias_(std::move(bias)) {
  double squares = 0;
  for (int64_t i = 0; i < weight_.rows() * weight_.width(); ++i)
    squares += double{weight_.row(0)[i]} * weight_.row(0)[i];
  if (squares > 0) weight_norm_ = std::sqrt(squares / static_cast<double>(weight_.rows()));
}

int64_t OutputLayer::max_labels() const { return network_labels() + kMaxLabels; }

int64_t OutputLayer::width_for(int64_t labels) const {
  const int64_t others = labels - network_labels();
  return network_width() + (others <= kOwnColumns ? others : kOwnColumns + kGroups * kGroupColumns);
}

void OutputLayer::score(const float* sums, std::span<float> scores) const {
  for (int64_t label = 0; label < network_labels(); ++label) {
    const float* weights = weight_.row(label);
    float logit = bias_[label];
    for (int64_t column = 0; column < weight_.width(); ++column)
      logit += weights[column] * sums[column];
    scores[label] = logit / kLogitsPerScore;
  }
  scores = scores.subspan(network_labels());
  sums += network_width();
  std::copy_n(sums, std::min<int64_t>(std::ssize(scores), kOwnColumns), scores.begin());
  if (std::ssize(scores) > kOwnColumns)
    score_shared(sums + kOwnColumns, scores.subspan(kOwnColumns));
}

float OutputLayer::spread(std::span<const LabelChange> changes, std::span<float> columns) const {
  std::ranges::fill(columns, 0.0F);
  float squares = 0;
  const auto add = [&](int64_t column, float amount) {
    squares += amount * (amount + 2 * columns[column]);
    columns[column] += amount;
  };
  for (const auto [label, amount] : changes) {
    const int64_t other = label - network_labels();
    if (other < 0) {
      for (int64_t column = 0; column < weight_.width(); ++column)
        add(column, amount * weight_.row(label)[column] / weight_norm_);
    } else if (other < kOwnColumns) {
      add(network_width() + other, amount);
    } else {
      for (int64_t group = 0; group < kGroups; ++group) {
        add(network_width() + kOwnColumns + shared_column(other - kOwnColumns, group),
            kSharedWeight * amount);
      }
    }
  }
  for (float& amount : columns.first(network_width())) amount *= kLogitsPerScore / weight_norm_;
  return squares;
}

}  // namespace stw::models::classifier
