// The elementwise formulas of contract/map_kernel.h.
#pragma once

#include "contract/activation.hpp"
#include "contract/combine.hpp"
#include "cuda/kernels/packs.hpp"

namespace stw::cuda {

template <class T>
struct Math {
  __device__ static T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
  __device__ static T clip(T x, T low, T high) { return x < low ? low : high < x ? high : x; }
  __device__ static T relu(T x) { return x <= 0 ? 0 : x; }

  __device__ static T sigmoid(T x) {
    const T small = std::exp(-std::abs(x));
    return (x < 0 ? small : 1) / (small + 1);
  }

  __device__ static T softplus(T x) { return relu(x) + std::log1p(std::exp(-std::abs(x))); }

  __device__ static T normal_mass(T x) { return std::erfc(x * T(-1 / std::numbers::sqrt2)) / 2; }

  __device__ static T gelu_derivative(T x) {
    return normal_mass(x) +
           x * std::exp(-x * x / 2) * T(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  }

  __device__ static T gelu_gate(T x) {
    return sigmoid(x * (T(kGeluLinear) + T(kGeluCubic) * x * x));
  }

  __device__ static T gelu_by_tanh_derivative(T x) {
    const T gate = gelu_gate(x);
    const T bell = gate * (1 - gate);
    return bell == 0 ? gate : gate + bell * x * (T(kGeluLinear) + T(3 * kGeluCubic) * x * x);
  }

  __device__ static T huber(T error, T delta) {
    const T inner = delta < error ? delta : error;
    return inner * (error - inner / 2);
  }

  // In this form a confident and right logit loses no digits.
  __device__ static T logistic(T logit, T target) {
    const T miss = (logit < 0 ? 0 : 1) - target;
    return softplus(-std::abs(logit)) + (miss == 0 ? 0 : miss * logit);
  }

  __device__ static T activate(stw_activation activation, T x) {
    if (activation == STW_ACTIVATION_NONE) return x;
    if (activation == STW_ACTIVATION_RELU) return relu(x);
    if (activation == STW_ACTIVATION_SIGMOID) return sigmoid(x);
    return activation == STW_ACTIVATION_TANH ? std::tanh(x) : x * normal_mass(x);
  }
};

// The case of one function, as an expression in a, b and c.
#define STW_FORMULA(name, ...)                                           \
  case STW_MAP_##name:                                                   \
    unrolled<kCount>([&](int i) {                                        \
      [[maybe_unused]] const T a = in[0][i], b = in[1][i], c = in[2][i]; \
      out[i] = (__VA_ARGS__);                                            \
    });                                                                  \
    return out

template <class T, int kCount>
__device__ Pack<T, kCount> apply(stw_map_function function, T j, T k,
                                 const Pack<T, kCount> (&in)[3]) {
  using M = Math<T>;
  Pack<T, kCount> out = {};
  switch (function) {
    STW_FORMULA(ADD, plus(a, b));
    STW_FORMULA(MULTIPLY, times(a, b));
    STW_FORMULA(MINIMUM, combine<STW_REDUCE_MIN>(a, b));
    STW_FORMULA(MAXIMUM, combine<STW_REDUCE_MAX>(a, b));
    STW_FORMULA(CLIP, M::clip(a, j, k));
    STW_FORMULA(SIGN, M::sign(a));
    STW_FORMULA(EQUAL, a == b);
    STW_FORMULA(NOT_EQUAL, a != b);
    STW_FORMULA(LESS, a < b);
    STW_FORMULA(LESS_EQUAL, a <= b);
    STW_FORMULA(SELECT, a != 0 ? b : c);
    default:
      break;
  }
  if constexpr (std::is_integral_v<T>) {
    switch (function) {
      STW_FORMULA(SUBTRACT, plus(a, negated(b)));
      STW_FORMULA(DIVIDE, floor_quotient(a, b));
      STW_FORMULA(REMAINDER, floor_remainder(a, b));
      STW_FORMULA(NEGATE, negated(a));
      STW_FORMULA(ABS, a < 0 ? negated(a) : a);
      STW_FORMULA(DIFFERS, a != b);
      default:
        break;
    }
  } else {
    switch (function) {
      STW_FORMULA(SUBTRACT, a - b);
      STW_FORMULA(DIVIDE, a / b);
      STW_FORMULA(NEGATE, -a);
      STW_FORMULA(ABS, std::abs(a));
      STW_FORMULA(DIFFERS, a != b && !(std::isnan(a) && std::isnan(b)));

      STW_FORMULA(AFFINE, std::fma(j, a, k));
      STW_FORMULA(SCALED, j * a * b);
      STW_FORMULA(MULTIPLY_ADD, std::fma(a, b, c));
      STW_FORMULA(POWER, std::pow(a, b));
      STW_FORMULA(SQUARE, a * a);
      STW_FORMULA(SQRT, std::sqrt(a));
      STW_FORMULA(RECIPROCAL, 1 / a);
      STW_FORMULA(FLOOR, std::floor(a));
      STW_FORMULA(CEIL, std::ceil(a));
      STW_FORMULA(ROUND, std::rint(a));
      STW_FORMULA(EXP, std::exp(a));
      STW_FORMULA(SHARE, std::exp(a));
      STW_FORMULA(EXPM1, std::expm1(a));
      STW_FORMULA(LOG, std::log(a));
      STW_FORMULA(LOG1P, std::log1p(a));
      STW_FORMULA(SIN, std::sin(a));
      STW_FORMULA(COS, std::cos(a));
      STW_FORMULA(ERF, std::erf(a));
      STW_FORMULA(RELU, M::relu(a));
      STW_FORMULA(LEAKY_RELU, a <= 0 ? j * a : a);
      STW_FORMULA(SIGMOID, M::sigmoid(a));
      STW_FORMULA(TANH, std::tanh(a));
      STW_FORMULA(GELU, a * M::normal_mass(a));
      STW_FORMULA(GELU_BY_TANH, a * M::gelu_gate(a));
      STW_FORMULA(SOFTPLUS, M::softplus(a));

      STW_FORMULA(CLIP_GRADIENT, a < j || k < a ? 0 : b);
      STW_FORMULA(ABS_GRADIENT, M::sign(a) * b);
      STW_FORMULA(RELU_GRADIENT, a <= 0 ? 0 : b);
      STW_FORMULA(LEAKY_RELU_GRADIENT, a <= 0 ? j * b : b);
      STW_FORMULA(SIGMOID_GRADIENT, a * (1 - a) * b);
      STW_FORMULA(TANH_GRADIENT, std::fma(-a, a, T{1}) * b);
      STW_FORMULA(GELU_GRADIENT, M::gelu_derivative(a) * b);
      STW_FORMULA(GELU_BY_TANH_GRADIENT, M::gelu_by_tanh_derivative(a) * b);
      STW_FORMULA(SOFTPLUS_GRADIENT, M::sigmoid(a) * b);

      STW_FORMULA(SQUARED_LOSS, (a - b) * (a - b));
      STW_FORMULA(ABSOLUTE_LOSS, std::abs(a - b));
      STW_FORMULA(HUBER_LOSS, M::huber(std::abs(a - b), j));
      STW_FORMULA(LOGISTIC_LOSS, M::logistic(a, b));
      STW_FORMULA(POISSON_LOSS, std::fma(-a, b, std::exp(a)));

      STW_FORMULA(SQUARED_LOSS_GRADIENT, (a - b) * (2 * k * c));
      STW_FORMULA(ABSOLUTE_LOSS_GRADIENT, M::sign(a - b) * (k * c));
      STW_FORMULA(HUBER_LOSS_GRADIENT, M::clip(a - b, -j, j) * (k * c));
      STW_FORMULA(LOGISTIC_LOSS_GRADIENT, (M::sigmoid(a) - b) * (k * c));
      STW_FORMULA(POISSON_LOSS_GRADIENT, (std::exp(a) - b) * (k * c));
      default:
        break;
    }
  }
  return out;
}

#undef STW_FORMULA

}  // namespace stw::cuda
