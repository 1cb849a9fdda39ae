// Batch normalisation over axis 1, and the update of its running statistics.

#include <cmath>

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

// Both broadcast over the data.
struct Moments {
  Tensor mean, variance;
};

Moments moments_of_batch(Context& context, const Tensor& data) {
  Axes others;
  for (int64_t axis = 0; axis < data.ndim(); ++axis) {
    if (axis != 1) others.push_back(axis);
  }
  const Tensor mean = ops::mean(context, data, others, {true});
  const Tensor squares = ops::square(context, ops::subtract(context, data, mean));
  return {mean, ops::mean(context, squares, others, {true})};
}

// Gives the result, and the next running mean and variance unless it normalised by the running
// ones.
std::array<Tensor, 3> batch_norm(Context& context, const Tensor& input, const Tensor& scale,
                                 const Tensor& bias, const Tensor& mean, const Tensor& variance,
                                 double epsilon, double momentum, Statistics statistics) {
  const Tensor data = ops::as_compute_type(context, input);
  const stw_dtype dtype = data.dtype();
  Shape channels = Shape::filled(data.ndim(), 1);
  if (data.ndim() != 1) channels[resolve_axis(1, data.shape())] = data.shape()[1];
  const auto by_channel = [&](const Tensor& values) {
    return ops::reshape(context, ops::as_type(context, values, dtype), channels);
  };
  const auto times = [&](const Tensor& values, double factor) {
    return ops::multiply(context, values, ops::scalar(context, dtype, factor));
  };
  // The mean is subtracted first. Folded into the bias, it would cancel the digits of large data.
  const auto normalized = [&](const Moments& by) {
    const Tensor padded = ops::add(context, by.variance, ops::scalar(context, dtype, epsilon));
    const Tensor factor = ops::divide(context, by_channel(scale), ops::sqrt(context, padded));
    const Tensor centered = ops::subtract(context, data, by.mean);
    const Tensor shift = by_channel(bias);
    const Tensor out =
        ops::wants_gradient(context, centered, factor, shift)
            ? ops::add(context, ops::multiply(context, centered, factor), shift)
            : ops::map(context, STW_MAP_MULTIPLY_ADD, dtype, {centered, factor, shift}, dtype);
    return ops::as_type(context, out, input.dtype());
  };
  // Running statistics are not weights, so they get no gradient.
  const auto blended = [&](const Tensor& running, const Tensor& fresh) {
    const Tensor change = ops::subtract(context, by_channel(running.detached()), fresh);
    const Tensor next = ops::add(context, fresh, times(change, momentum));
    return ops::as_type(context, ops::reshape(context, next, running.shape()), running.dtype());
  };

  const bool tracked = statistics == Statistics::kTracked;
  if (statistics == Statistics::kRunning || (tracked && (!context.training || data.size() == 0)))
    return {normalized({by_channel(mean.detached()), by_channel(variance.detached())})};
  const Moments batch = moments_of_batch(context, data);
  if (!tracked)
    return {normalized(batch), blended(mean, batch.mean), blended(variance, batch.variance)};

  context.pin_sizes();
  const int64_t per_channel = data.size() / channels.count();
  if (per_channel == 1) {
    fail(STW_ERROR_SHAPE, "x", "x has shape ", data.shape(),
         ", and training needs more than one value for each channel: to serve, turn recording off");
  }
  const Tensor out = normalized(batch);
  const RecordingScope unrecorded(context, false);
  const auto count = static_cast<double>(per_channel);
  const Tensor next_variance = blended(variance, times(batch.variance, count / (count - 1)));
  // The optimizer refuses a batch that is not finite, so it must leave no trace here either.
  const Tensor total = ops::sum(context, ops::as_compute_type(context, next_variance), {});
  const Tensor finite = ops::less(context, total, ops::scalar(context, total.dtype(), INFINITY));
  return {out, ops::choose(context, finite, blended(mean, batch.mean), mean),
          ops::choose(context, finite, next_variance, variance)};
}

Type batch_norm_type(const KnownOperands& in, size_t output) {
  return in[output == 0 ? 0 : 2 + output];
}

Runner bind_store_statistic(const Node& /*node*/, int64_t /*opset*/) {
  return [](Context& context, std::span<const Tensor> inputs, std::span<Tensor> /*outputs*/) {
    if (!inputs[0]) return;
    const RecordingScope unrecorded(context, false);
    ops::copy_into(context, inputs[0], inputs[1]);
  };
}

constexpr Parameter kBatchNorm[] = {kData,
                                    {"scale", kTensor},
                                    {"bias", kTensor},
                                    {"mean", kTensor},
                                    {"variance", kTensor},
                                    {"epsilon", kFloat},
                                    {"momentum", kFloat},
                                    {"statistics", kInteger},
                                    kOut,
                                    {"next_mean", kOutput},
                                    {"next_variance", kOutput}};

constexpr GraphOperator kBatchNormOperators[] = {
    graph_operator<batch_norm>("batch_norm", kBatchNorm, batch_norm_type)};

}  // namespace

const Operator kStoreStatistic = {Domain::kFused, "store_statistic", bind_store_statistic,
                                  kLastInput};

std::span<const GraphOperator> batch_norm_operators() { return kBatchNormOperators; }

}  // namespace stw::graph
