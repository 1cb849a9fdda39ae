// The softmax, and the loss that it is fused into.

#include "ops/internal.hpp"

namespace stw::ops {
namespace {

// Along the last axis, in f32 or f64.
Tensor softmax_of_rows(Context& context, const Tensor& data) {
  Tensor out = context.allocate(data.dtype(), data.shape());
  context.launch(stw_softmax_args{.dtype = data.dtype(),
                                  .rows = data.shape().count(0, data.ndim() - 1),
                                  .width = data.shape().back(),
                                  .data = packed(context, data).data(),
                                  .out = out.data()});
  if (wants_gradient(context, data)) {
    record(out, {data}, [out = Saved(out)](Backward& back) {
      Context& context = back.context;
      const Tensor shares = back.output(out);
      const Tensor average = sum(context, multiply(context, back.incoming, shares), {-1}, {1});
      back.give(0, multiply(context, shares, subtract(context, back.incoming, average)));
    });
  }
  return out;
}

Tensor losses_of_rows(Context& context, const Tensor& logits, const Tensor& labels) {
  const int64_t classes = logits.shape().back();
  const bool recorded = wants_gradient(context, logits);
  Tensor losses = context.allocate(logits.dtype(), labels.shape());
  Tensor slopes = recorded ? context.allocate(logits.dtype(), logits.shape()) : Tensor();
  context.launch(
      stw_softmax_args{logits.dtype(), labels.size(), classes, packed(context, logits).data(),
                       indices_of(packed(context, labels), classes, id_rule(context, "labels")),
                       slopes.data(), losses.data()},
      {&labels.shape(), &logits.shape(), logits.ndim() - 1});
  if (!recorded) return losses;
  record(losses, {logits},
         [logits = Saved(logits), saved = Saved(std::move(slopes))](Backward& back) {
           Context& context = back.context;
           Tensor slopes = saved.get();
           if (context.recording) {
             // Adds nothing but the softmax's own derivative.
             const Tensor shares = softmax_of_rows(context, logits.get());
             slopes = add(context, slopes, subtract(context, shares, shares.detached()));
           }
           const Tensor factors = reshape(context, back.incoming, back.incoming.shape() + Shape{1});
           back.give(0, multiply(context, slopes, factors));
         });
  return losses;
}

}  // namespace

Tensor softmax(Context& context, const Tensor& data, int64_t axis) {
  require_floating(data.dtype(), "data");
  axis = resolve_axis(axis, data.shape());
  const int64_t last = data.ndim() - 1;
  const Tensor rows =
      as_type(context, swap_axes(context, data, axis, last), compute_type(data.dtype()));
  const Tensor shares = swap_axes(context, softmax_of_rows(context, rows), axis, last);
  return as_packed(context, as_type(context, shares, data.dtype()));
}

Tensor cross_entropy(Context& context, const Tensor& logits, const Tensor& labels,
                     const CrossEntropyOptions& options) {
  require_floating(logits.dtype(), "logits");
  require_axes(logits, "logits");
  require_shape(labels, logits.shape().part(0, logits.ndim() - 1), "labels");
  require_reduce(options.reduce, {STW_REDUCE_NONE, STW_REDUCE_SUM, STW_REDUCE_MEAN});
  Tensor loss =
      losses_of_rows(context, as_type(context, logits, compute_type(logits.dtype())), labels);
  if (options.reduce == STW_REDUCE_SUM) loss = sum(context, loss, {});
  if (options.reduce == STW_REDUCE_MEAN) loss = mean(context, loss, {});
  return as_type(context, loss, logits.dtype());
}

}  // namespace stw::ops
