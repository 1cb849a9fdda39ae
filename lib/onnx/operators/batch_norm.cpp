#include "onnx/operators/batch_norm.hpp"

#include <cmath>

namespace stw::graph::onnx {
namespace {

class BatchNorm {
 public:
  // Both broadcast over the data.
  struct Statistics {
    Tensor mean, variance;
  };

  explicit BatchNorm(const Call& call)
      : call_(call), context_(call.context), data_(ops::as_compute_type(context_, call[0])) {
    const Shape& shape = data_.shape();
    channels_ = shape.ndim() == 1
                    ? Shape{1}
                    : Shape::filled(shape.ndim(), 1)
                          .with(resolve_axis(1, shape), shape[resolve_axis(1, shape)]);
  }

  int64_t values_per_channel() const {
    return data_.size() / std::max<int64_t>(channels_.count(), 1);
  }

  // They are not weights, so they get no gradient.
  Statistics running() const {
    return {by_channel(call_[3].detached()), by_channel(call_[4].detached())};
  }

  Statistics of_batch() const {
    Axes others;
    for (int64_t axis = 0; axis < data_.ndim(); ++axis) {
      if (axis != 1) others.push_back(axis);
    }
    const Tensor mean = ops::mean(context_, data_, others, {true});
    const Tensor squares = ops::square(context_, ops::subtract(context_, data_, mean));
    return {mean, ops::mean(context_, squares, others, {true})};
  }

  Statistics next_running(const Statistics& batch) const {
    const auto blend = [&](const Tensor& old, const Tensor& fresh) {
      const Tensor kept = ops::multiply(context_, ops::subtract(context_, old, fresh),
                                        call_.like(data_, call_.real("momentum", 0.9)));
      return ops::add(context_, fresh, kept);
    };
    const Statistics old = running();
    return {blend(old.mean, batch.mean), blend(old.variance, batch.variance)};
  }

  // In the type and shape of the node's input.
  Tensor like_input(const Tensor& statistic, size_t input) const {
    return ops::as_type(context_, ops::reshape(context_, statistic, call_[input].shape()),
                        call_[input].dtype());
  }

  // The mean is subtracted first. Folded into the bias, it would cancel the digits of large data.
  Tensor normalized(const Statistics& by) const {
    const Tensor padded =
        ops::add(context_, by.variance, call_.like(data_, call_.real("epsilon", 1e-5)));
    const Tensor scale = ops::divide(context_, by_channel(call_[1]), ops::sqrt(context_, padded));
    const Tensor centered = ops::subtract(context_, data_, by.mean);
    const Tensor bias = by_channel(call_[2]);
    const stw_dtype dtype = data_.dtype();
    const Tensor out =
        ops::wants_gradient(context_, centered, scale, bias)
            ? ops::add(context_, ops::multiply(context_, centered, scale), bias)
            : ops::map(context_, STW_MAP_MULTIPLY_ADD, dtype, {centered, scale, bias}, dtype);
    return ops::as_type(context_, out, call_[0].dtype());
  }

 private:
  Tensor by_channel(const Tensor& values) const {
    return ops::reshape(context_, ops::as_type(context_, values, data_.dtype()), channels_);
  }

  const Call& call_;
  Context& context_;
  Tensor data_;
  Shape channels_;  // the shape that lines one value for each channel up with the data
};

Tensor tracked_batch_norm(const Call& call) {
  Context& context = call.context;
  const BatchNorm layer(call);
  if (!context.training || call[0].size() == 0) return layer.normalized(layer.running());
  const auto count = static_cast<double>(layer.values_per_channel());
  if (count == 1) {
    fail(STW_ERROR_SHAPE, "x", "x has shape ", call[0].shape(),
         ", and training needs more than one value for each channel: to serve, turn recording off");
  }
  const BatchNorm::Statistics batch = layer.of_batch();
  Tensor out = layer.normalized(batch);

  const RecordingScope unrecorded(context, false);
  const Tensor unbiased =
      ops::multiply(context, batch.variance, call.like(batch.variance, count / (count - 1)));
  const auto [mean, variance] = layer.next_running({batch.mean, unbiased});
  const Tensor next[] = {layer.like_input(mean, 3), layer.like_input(variance, 4)};
  // The optimizer refuses a batch that is not finite, so it must leave no trace here either.
  const Tensor total = ops::sum(context, ops::as_compute_type(context, next[1]), {});
  const Tensor finite = ops::less(context, total, call.like(total, INFINITY));
  for (size_t i = 0; i < 2; ++i)
    call.give(1 + i, ops::choose(context, finite, next[i], call[3 + i]));
  return out;
}

Runner bind_tracked_batch_norm(const Node& node, int64_t opset) {
  return bind_call({node.attributes, opset}, tracked_batch_norm);
}

Runner bind_store_statistic(const Node& /*node*/, int64_t /*opset*/) {
  return [](Context& context, std::span<const Tensor> inputs, std::span<Tensor> /*outputs*/) {
    if (!inputs[0]) return;
    const RecordingScope unrecorded(context, false);
    ops::copy_into(context, inputs[0], inputs[1]);
  };
}

}  // namespace

Tensor batch_norm(const Call& call) {
  const BatchNorm layer(call);
  if (call.integer("training_mode") == 0) {
    if (call.wants(1))
      fail(STW_ERROR_ARGUMENT, "training_mode", "it gives statistics only with training_mode");
    return layer.normalized(layer.running());
  }
  const BatchNorm::Statistics batch = layer.of_batch();
  const auto [mean, variance] = layer.next_running(batch);
  call.give(1, layer.like_input(mean, 3));
  call.give(2, layer.like_input(variance, 4));
  return layer.normalized(batch);
}

const Operator kTrackedBatchNorm = {Domain::kFused, "batch_norm", bind_tracked_batch_norm};
const Operator kStoreStatistic = {Domain::kFused, "store_statistic", bind_store_statistic,
                                  kLastInput};

}  // namespace stw::graph::onnx
