#include "reference/normalization.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {

Array log_softmax(const Array& data, int64_t axis) {
  const Lanes lanes(data.shape, axis);
  Array out(data.dtype, data.shape);
  Values row(lanes.extent);
  for (int64_t lane = 0; lane < lanes.count() && !row.empty(); ++lane) {
    for (int64_t i = 0; i < lanes.extent; ++i) row[i] = data[lanes.address(lane, i)];
    const double largest = std::ranges::max(row);
    double total = 0;
    for (const double value : row) total += std::exp(value - largest);
    const double log_total = std::log(total);
    for (int64_t i = 0; i < lanes.extent; ++i) {
      out[lanes.address(lane, i)] = row[i] - largest - log_total;
    }
  }
  return out;
}

Array softmax(const Array& data, int64_t axis) {
  Array out = log_softmax(data, axis);
  for (double& value : out.values) value = std::exp(value);
  return out;
}

Array layer_norm(const Array& data, const Array& scale, const Array& bias, double epsilon) {
  const int64_t width = data.shape.back();
  Array out(data.dtype, data.shape);
  for (int64_t row = 0; row < out.size(); row += width) {
    double mean = 0;
    double variance = 0;
    for (int64_t i = 0; i < width; ++i) mean += data[row + i] / static_cast<double>(width);
    for (int64_t i = 0; i < width; ++i)
      variance += std::pow(data[row + i] - mean, 2) / static_cast<double>(width);
    for (int64_t i = 0; i < width; ++i) {
      out[row + i] = (data[row + i] - mean) / std::sqrt(variance + epsilon) *
                         (scale.missing() ? 1 : scale[i]) +
                     (bias.missing() ? 0 : bias[i]);
    }
  }
  return out;
}

Array l2_normalize(const Array& data, int64_t axis, double epsilon) {
  const Lanes lanes(data.shape, axis);
  Array out(data.dtype, data.shape);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    double squares = 0;
    double steady_squares = 0;
    for (int64_t i = 0; i < lanes.extent; ++i) {
      const int64_t at = lanes.address(lane, i);
      squares += data[at] * data[at];
      steady_squares += data.steady(at) * data.steady(at);
    }
    const double norm = std::sqrt(steady_squares) < epsilon ? epsilon : std::sqrt(squares);
    for (int64_t i = 0; i < lanes.extent; ++i)
      out[lanes.address(lane, i)] = data[lanes.address(lane, i)] / norm;
  }
  return out;
}

Array cross_entropy(const Array& logits, const Array& labels, const Array& class_weights,
                    const CrossEntropyOptions& options) {
  const int64_t classes = logits.shape.back();
  const Array logs = log_softmax(logits, -1);
  const auto weight = [&](int64_t label) {
    return class_weights.missing() ? 1 : class_weights[label];
  };
  Array losses(logits.dtype, labels.shape);
  long double total = 0;
  double divisor = 0;
  for (int64_t row = 0; row < labels.size(); ++row) {
    if (labels.index(row) == options.ignored_label) continue;
    for (int64_t label = 0; label < classes; ++label) {
      const double target = (label == labels.index(row) ? 1 - options.smoothing : 0) +
                            options.smoothing / static_cast<double>(classes);
      losses[row] -= target * weight(label) * logs[row * classes + label];
    }
    total += losses[row];
    divisor += weight(labels.index(row));
  }
  if (options.reduce == STW_REDUCE_NONE) return losses;
  if (options.reduce == STW_REDUCE_MEAN && divisor != 0) total /= divisor;
  return {logits.dtype, {}, static_cast<double>(total)};
}

}  // namespace strewn::tests::reference
