// Softmaxes and norms. Each backward pass is one kernel, or a composition of operators when it is
// being recorded for second derivatives.

#include <cmath>

#include "ops/elementwise.hpp"

namespace stw::ops {
namespace {

constexpr ReductionOptions kKept = {.keep_axes = 1};

Tensor composite_backward(Context& context, const stw_normalize_args& forward, const Tensor& data,
                          const Tensor& result, const Tensor& incoming) {
  if (forward.kind == STW_LOG_SOFTMAX) {
    const Tensor total = sum(context, incoming, {-1}, kKept);
    return subtract(context, incoming, multiply(context, exp(context, result), total));
  }
  const auto total = forward.kind == STW_LAYER_NORM ? mean : sum;
  Tensor along = total(context, multiply(context, incoming, result), {-1}, kKept);
  if (forward.kind == STW_SOFTMAX)
    return multiply(context, result, subtract(context, incoming, along));

  const auto centered = [&](const Tensor& rows) {
    if (forward.kind == STW_L2_NORM) return rows;
    return subtract(context, rows, mean(context, rows, {-1}, kKept));
  };
  Tensor squares = total(context, square(context, centered(data)), {-1}, kKept);
  if (forward.kind == STW_LAYER_NORM) {
    squares = affine(context, squares, 1, forward.epsilon);
  } else {
    const double least = forward.epsilon * forward.epsilon;
    along = gate(context, {STW_MAP_CLIP_GRADIENT, least, HUGE_VAL}, squares, along);
    squares = clip(context, squares, least, HUGE_VAL);
  }
  return divide(context, subtract(context, centered(incoming), multiply(context, result, along)),
                sqrt(context, squares));
}

// Along the last axis, in f32 or f64. Pass `scale` and `bias` only if no gradients are wanted.
Tensor normalize_rows(Context& context, stw_normalization kind, const Tensor& data, double epsilon,
                      const Tensor& scale = {}, const Tensor& bias = {}) {
  const int64_t rows = data.shape().count(0, data.ndim() - 1);
  const bool recorded = wants_gradient(context, data);
  const bool is_norm = kind >= STW_LAYER_NORM;
  Tensor out = context.allocate(data.dtype(), data.shape());
  const Tensor factors = recorded && is_norm ? context.allocate(data.dtype(), {rows}) : Tensor();
  const Tensor operands[] = {contiguous(context, data), contiguous(context, scale),
                             contiguous(context, bias)};
  const stw_normalize_args args = {kind,
                                   data.dtype(),
                                   rows,
                                   data.shape().back(),
                                   epsilon,
                                   operands[0].data(),
                                   operands[1].data(),
                                   operands[2].data(),
                                   out.data(),
                                   factors.data()};
  context.launch(args);
  if (!recorded) return out;
  record(out, {data},
         [args, factors, data = keep(context, is_norm ? data : Tensor()),
          out = Saved(out)](Backward& back) {
           Context& context = back.context;
           const Tensor result = back.output(out);
           if (context.recording) {
             return back.give(0,
                              composite_backward(context, args, data.get(), result, back.incoming));
           }
           Tensor gradient = context.allocate(result.dtype(), result.shape());
           context.launch(stw_normalize_gradient_args{
               args, contiguous(context, back.incoming).data(), gradient.data()});
           back.give(0, std::move(gradient));
         });
  return out;
}

Tensor normalize(Context& context, stw_normalization kind, const Tensor& data, int64_t axis,
                 double epsilon = 0) {
  require_floating(data.dtype(), "data");
  axis = resolve_axis(axis, data.shape());
  const int64_t last = data.ndim() - 1;
  const Tensor rows = as_compute_type(context, swap_axes(context, data, axis, last));
  const Tensor out = swap_axes(context, normalize_rows(context, kind, rows, epsilon), axis, last);
  return as_contiguous(context, as_type(context, out, data.dtype()));
}

Tensor scale_and_shift(Context& context, const Tensor& data, const Tensor& scale,
                       const Tensor& bias) {
  if (!scale) return bias ? add(context, data, bias) : data;
  if (!bias) return multiply(context, data, scale);
  Tensor out = map(context, STW_MAP_MULTIPLY_ADD, data.dtype(), {data, scale, bias}, data.dtype());
  record(out, {data, scale, bias},
         [data = keep(context, data), scale = keep(context, scale)](Backward& back) {
           if (back.wants(0)) back.give(0, multiply(back.context, back.incoming, scale.get()));
           if (back.wants(1))
             give_summed(back, 1, multiply(back.context, back.incoming, data.get()));
           if (back.wants(2)) give_summed(back, 2, back.incoming);
         });
  return out;
}

}  // namespace

Tensor softmax(Context& context, const Tensor& data, int64_t axis) {
  return normalize(context, STW_SOFTMAX, data, axis);
}

Tensor masked_softmax(Context& context, const Tensor& data, int64_t axis, bool any_nan) {
  Tensor out = softmax(context, data, axis);
  if (out.size() == 0) return out;
  // A row is NaN throughout or nowhere. Looking would make a device wait.
  const Tensor firsts = slice(context, out.detached(), axis, 0, 1, 1);
  if (!context.device() && !rarely_true(context, is_nan(context, sum(context, firsts, {})))) {
    return out;
  }
  const Tensor open =
      any_nan ? equal(context, firsts, firsts)
              : differs(context, max(context, data.detached(), {axis}, {true}), -INFINITY);
  if (out.requires_grad()) out = softmax(context, choose(context, open, data, 0), axis);
  return choose(context, open, out, 0);
}

Tensor log_softmax(Context& context, const Tensor& data, int64_t axis) {
  return normalize(context, STW_LOG_SOFTMAX, data, axis);
}

Tensor l2_normalize(Context& context, const Tensor& data, int64_t axis,
                    const L2NormalizeOptions& options) {
  require_within(options.epsilon, 0, 1, "epsilon");
  return normalize(context, STW_L2_NORM, data, axis, options.epsilon);
}

Tensor layer_norm(Context& context, const Tensor& data, const Tensor& scale, const Tensor& bias,
                  const LayerNormOptions& options) {
  require_floating(data.dtype(), "data");
  require_axes(data, "data");
  require_within(options.epsilon, 0, 1, "epsilon");
  require_optional(scale, data.dtype(), {data.shape().back()}, "scale");
  require_optional(bias, data.dtype(), {data.shape().back()}, "bias");
  const Tensor rows = as_compute_type(context, data);
  const Tensor factors = as_compute_type(context, scale);
  const Tensor shifts = as_compute_type(context, bias);
  const Tensor out =
      wants_gradient(context, data, scale, bias)
          ? scale_and_shift(context, normalize_rows(context, STW_LAYER_NORM, rows, options.epsilon),
                            factors, shifts)
          : normalize_rows(context, STW_LAYER_NORM, rows, options.epsilon, factors, shifts);
  return as_type(context, out, data.dtype());
}

}  // namespace stw::ops
