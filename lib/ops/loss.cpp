#include "ops/elementwise.hpp"

namespace stw::ops {
namespace {

void require_loss_reduction(stw_reduce reduce) {
  require_reduce(reduce, {STW_REDUCE_NONE, STW_REDUCE_SUM, STW_REDUCE_MEAN});
}

Tensor reduced(Context& context, const Tensor& losses, stw_reduce reduce, stw_dtype dtype) {
  if (reduce == STW_REDUCE_NONE) return as_type(context, losses, dtype);
  return as_type(context, (reduce == STW_REDUCE_SUM ? sum : mean)(context, losses, {}, {}), dtype);
}

// The derivative with respect to the predictions, composed of operators that autograd records.
Tensor derivative_of(Context& context, const Formula& loss, const Tensor& predictions,
                     const Tensor& targets) {
  const auto minus_targets = [&](const Tensor& values) {
    return subtract(context, values, targets);
  };
  switch (loss.function) {
    case STW_MAP_SQUARED_LOSS:
      return affine(context, minus_targets(predictions), 2);
    case STW_MAP_ABSOLUTE_LOSS:
      return sign(context, minus_targets(predictions));
    case STW_MAP_HUBER_LOSS:
      return clip(context, minus_targets(predictions), -loss.j, loss.j);
    case STW_MAP_LOGISTIC_LOSS:
      return minus_targets(sigmoid(context, predictions));
    default:
      return minus_targets(exp(context, predictions));
  }
}

Tensor pointwise(Context& context, const Formula& loss, const Tensor& predictions,
                 const Tensor& targets, stw_reduce reduce, const char* name = "predictions") {
  const stw_dtype dtype = predictions.dtype();
  require_floating(dtype, name);
  require_type(targets, dtype, "targets");
  require_shape(targets, predictions.shape(), "targets");
  require_loss_reduction(reduce);
  Tensor out =
      reduced(context, map(context, loss, dtype, {predictions, targets}, compute_type(dtype)),
              reduce, dtype);
  if (!wants_gradient(context, predictions, targets)) return out;
  const double share = reduce == STW_REDUCE_MEAN ? 1 / static_cast<double>(targets.size()) : 1;
  record(out, {predictions, targets},
         [loss, share, a = keep(context, predictions), b = keep(context, targets)](Backward& back) {
           Context& context = back.context;
           const auto gradient = [&](double scale) {
             if (context.recording) {
               const Tensor derivatives = derivative_of(context, loss, a.get(), b.get());
               return scaled_product(context, scale, back.incoming, derivatives);
             }
             const stw_dtype dtype = back.incoming.dtype();
             const stw_map_function fused =
                 loss.function - STW_MAP_SQUARED_LOSS + STW_MAP_SQUARED_LOSS_GRADIENT;
             return map(context, {fused, loss.j, scale}, dtype, {a.get(), b.get(), back.incoming},
                        dtype);
           };
           if (back.wants(0)) back.give(0, gradient(share));
           if (!back.wants(1)) return;
           const bool symmetric = loss.function <= STW_MAP_HUBER_LOSS;
           back.give(1, symmetric ? gradient(-share)
                                  : scaled_product(context, -share, back.incoming, a.get()));
         });
  return out;
}

// `logits` must be f32 or f64.
Tensor fused_cross_entropy(Context& context, const Tensor& logits, const Tensor& labels,
                           const Tensor& class_weights, const CrossEntropyOptions& options) {
  const stw_dtype dtype = logits.dtype();
  const int64_t classes = logits.shape().back();
  const bool recorded = wants_gradient(context, logits);
  const bool by_row = options.reduce == STW_REDUCE_NONE;
  Tensor loss = context.allocate(dtype, by_row ? labels.shape() : Shape());
  Tensor derivatives = recorded ? context.allocate(dtype, logits.shape()) : Tensor();
  Tensor masses = recorded ? context.allocate(dtype, labels.shape() + Shape{1}) : Tensor();
  context.launch(
      stw_cross_entropy_args{
          dtype, classes, contiguous(context, logits).data(),
          indices_of(contiguous(context, labels), classes, id_rule(context, "labels")),
          options.ignored_label, contiguous(context, class_weights).data(), options.smoothing,
          options.reduce, loss.data(), derivatives.data(), masses.data()},
      {&labels.shape(), &logits.shape(), logits.ndim() - 1});
  if (!recorded) return loss;
  record(loss, {logits},
         [logits = keep(context, logits), saved = std::move(derivatives),
          masses = std::move(masses), by_row](Backward& back) {
           Context& context = back.context;
           Tensor derivatives = saved;
           if (context.recording) {
             // Adds zero, but gives the saved derivatives the softmax's gradient for second
             // derivatives.
             const Tensor shares = multiply(context, softmax(context, logits.get(), -1), masses);
             derivatives = add(context, derivatives, subtract(context, shares, shares.detached()));
           }
           const Tensor& incoming = back.incoming;
           back.give(0, multiply(context, derivatives,
                                 by_row ? reshape(context, incoming, masses.shape()) : incoming));
         });
  return loss;
}

}  // namespace

Tensor squared_loss(Context& context, const Tensor& predictions, const Tensor& targets,
                    const LossOptions& options) {
  return pointwise(context, STW_MAP_SQUARED_LOSS, predictions, targets, options.reduce);
}

Tensor absolute_loss(Context& context, const Tensor& predictions, const Tensor& targets,
                     const LossOptions& options) {
  return pointwise(context, STW_MAP_ABSOLUTE_LOSS, predictions, targets, options.reduce);
}

Tensor huber_loss(Context& context, const Tensor& predictions, const Tensor& targets,
                  const HuberLossOptions& options) {
  if (!(options.delta > 0)) {
    fail(STW_ERROR_ARGUMENT, "delta", "delta is ", options.delta, ", and must be positive");
  }
  return pointwise(context, {STW_MAP_HUBER_LOSS, options.delta}, predictions, targets,
                   options.reduce);
}

Tensor logistic_loss(Context& context, const Tensor& logits, const Tensor& targets,
                     const LossOptions& options) {
  return pointwise(context, STW_MAP_LOGISTIC_LOSS, logits, targets, options.reduce, "logits");
}

Tensor poisson_loss(Context& context, const Tensor& log_rates, const Tensor& targets,
                    const LossOptions& options) {
  return pointwise(context, STW_MAP_POISSON_LOSS, log_rates, targets, options.reduce, "log_rates");
}

Tensor ranking_loss(Context& context, const Tensor& positives, const Tensor& negatives,
                    const RankingLossOptions& options) {
  require_floating(positives.dtype(), "positives");
  require_type(negatives, positives.dtype(), "negatives");
  require_loss_reduction(options.reduce);
  require_finite(options.margin, "margin");
  const Tensor leads =
      subtract(context, as_compute_type(context, positives), as_compute_type(context, negatives));
  const Tensor shortfalls = affine(context, leads, -1, options.margin);
  return reduced(context, (options.hinge ? relu : softplus)(context, shortfalls), options.reduce,
                 positives.dtype());
}

Tensor cross_entropy(Context& context, const Tensor& logits, const Tensor& labels,
                     const Tensor& class_weights, const CrossEntropyOptions& options) {
  require_floating(logits.dtype(), "logits");
  require_axes(logits, "logits");
  require_shape(labels, logits.shape().part(0, logits.ndim() - 1), "labels");
  require_optional(class_weights, logits.dtype(), {logits.shape().back()}, "class_weights");
  require_loss_reduction(options.reduce);
  require_within(options.smoothing, 0, 1, "smoothing");
  const Tensor loss = fused_cross_entropy(context, as_compute_type(context, logits), labels,
                                          as_compute_type(context, class_weights), options);
  return as_type(context, loss, logits.dtype());
}

}  // namespace stw::ops
