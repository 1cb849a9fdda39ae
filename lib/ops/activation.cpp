// Activations and dropout. Each backward pass is one fused kernel, or a composition of operators
// when it is being recorded for second derivatives.

#include "contract/activation.hpp"

#include <cmath>
#include <numbers>

#include "ops/elementwise.hpp"

namespace stw::ops {
namespace {

using DerivativeAt = Tensor (*)(Context& context, const Tensor& at);

Tensor sigmoid_derivative(Context& context, const Tensor& y) {
  return multiply(context, y, affine(context, y, -1, 1));
}

Tensor tanh_derivative(Context& context, const Tensor& y) {
  return affine(context, square(context, y), -1, 1);
}

Tensor gelu_derivative(Context& context, const Tensor& x) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  const Tensor mass = affine(context, erf(context, affine(context, x, 1 / sqrt2)), 0.5, 0.5);
  const Tensor bell = exp(context, scaled_product(context, -0.5, x, x));
  return add(context, mass, scaled_product(context, inv_sqrtpi / sqrt2, x, bell));
}

Tensor gelu_by_tanh_derivative(Context& context, const Tensor& x) {
  const Tensor squares = square(context, x);
  const auto cubic = [&](double factor) {
    return multiply(context, x, affine(context, squares, factor * kGeluCubic, kGeluLinear));
  };
  const Tensor share = sigmoid(context, cubic(1));
  return add(context, share, multiply(context, sigmoid_derivative(context, share), cubic(3)));
}

template <stw_map_function kFused, DerivativeAt kDerivativeAt>
Tensor smooth_rule(Context& context, const Tensor& at, const Tensor& incoming,
                   const Formula& /*formula*/) {
  if (context.recording) return multiply(context, incoming, kDerivativeAt(context, at));
  return map(context, kFused, at.dtype(), {at, incoming}, at.dtype());
}

Derivative derivative_of(stw_map_function function) {
  switch (function) {
    case STW_MAP_RELU:
      return {Derivative::kResult, [](auto& context, auto& y, auto& incoming, auto&) {
                return gate(context, STW_MAP_RELU_GRADIENT, y, incoming);
              }};
    case STW_MAP_LEAKY_RELU:
      return {Derivative::kInput, [](auto& context, auto& x, auto& incoming, auto& formula) {
                return gate(context, {STW_MAP_LEAKY_RELU_GRADIENT, formula.j}, x, incoming);
              }};
    case STW_MAP_SIGMOID:
      return {Derivative::kResult, smooth_rule<STW_MAP_SIGMOID_GRADIENT, sigmoid_derivative>};
    case STW_MAP_TANH:
      return {Derivative::kResult, smooth_rule<STW_MAP_TANH_GRADIENT, tanh_derivative>};
    case STW_MAP_GELU:
      return {Derivative::kInput, smooth_rule<STW_MAP_GELU_GRADIENT, gelu_derivative>};
    case STW_MAP_GELU_BY_TANH:
      return {Derivative::kInput,
              smooth_rule<STW_MAP_GELU_BY_TANH_GRADIENT, gelu_by_tanh_derivative>};
    default:
      return {Derivative::kInput, smooth_rule<STW_MAP_SOFTPLUS_GRADIENT, sigmoid>};
  }
}

Tensor activate(Context& context, const Formula& formula, const Tensor& data) {
  require_floating(data.dtype(), "data");
  return apply(context, formula, data, derivative_of(formula.function));
}

// The backward pass repeats the call, with the same random key, on the incoming gradient. So no
// mask is saved.
Tensor drop(Context& context, const Tensor& data, const stw_dropout_args& draw) {
  Tensor out = context.allocate(data.dtype(), data.shape());
  const Tensor values = contiguous(context, data);
  stw_dropout_args args = draw;
  args.data = values.data();
  args.out = out.data();
  context.launch(args);
  if (wants_gradient(context, data)) {
    record(out, {data},
           [draw](Backward& back) { back.give(0, drop(back.context, back.incoming, draw)); });
  }
  return out;
}

}  // namespace

Tensor activation_backward(Context& context, stw_activation activation, const Tensor& result,
                           const Tensor& incoming) {
  const stw_map_function function = function_of(activation);
  return derivative_of(function).rule(context, result, incoming, function);
}

Tensor relu(Context& context, const Tensor& data) { return activate(context, STW_MAP_RELU, data); }

Tensor leaky_relu(Context& context, const Tensor& data, double slope) {
  require_finite(slope, "slope");
  return activate(context, {STW_MAP_LEAKY_RELU, slope}, data);
}

Tensor sigmoid(Context& context, const Tensor& data) {
  return activate(context, STW_MAP_SIGMOID, data);
}

Tensor tanh(Context& context, const Tensor& data) { return activate(context, STW_MAP_TANH, data); }

Tensor gelu(Context& context, const Tensor& data, const GeluOptions& options) {
  return activate(context, options.approximate ? STW_MAP_GELU_BY_TANH : STW_MAP_GELU, data);
}

Tensor softplus(Context& context, const Tensor& data) {
  return activate(context, STW_MAP_SOFTPLUS, data);
}

Tensor dropout(Context& context, const Tensor& data, double rate) {
  require_floating(data.dtype(), "data");
  require_within(rate, 0, 1, "rate");
  Tensor out = drop(context, data,
                    {.dtype = data.dtype(),
                     .count = data.size(),
                     .key = context.random_key(),
                     .threshold = static_cast<int64_t>(std::min(rate * 0x1p32, 0x1p32 - 1)),
                     .scale = rate == 1 ? 0 : 1 / (1 - rate)});
  context.advance_seed();
  return out;
}

}  // namespace stw::ops
