// What the contract's formulas are made of, for a scalar. cpu/simd/math-inl.hpp has it for vectors.
#pragma once

#include <numbers>

#include "contract/combine.hpp"
#include "contract/kernels.h"
#include "cuda/kernels/packs.hpp"

namespace stw::cuda {

template <class T>
struct Math {
  __device__ static T all(double value) { return static_cast<T>(value); }
  __device__ static T select(bool test, T yes, T no) { return test ? yes : no; }
  __device__ static T zero_if(bool test, T x) { return test ? 0 : x; }
  __device__ static T zero_unless(bool test, T x) { return test ? x : 0; }
  __device__ static bool either(bool a, bool b) { return a || b; }
  __device__ static bool both_nan(T a, T b) { return std::isnan(a) && std::isnan(b); }

  __device__ static T neg(T x) { return -x; }
  __device__ static T abs(T x) { return std::abs(x); }
  __device__ static T with_sign_of(T size, T x) { return std::copysign(size, x); }
  __device__ static T max(T a, T b) { return combine<STW_REDUCE_MAX>(a, b); }
  __device__ static T mul_add(T a, T b, T c) { return std::fma(a, b, c); }
  __device__ static T neg_mul_add(T a, T b, T c) { return std::fma(-a, b, c); }
  __device__ static T sqrt(T x) { return std::sqrt(x); }
  __device__ static T round(T x) { return std::rint(x); }
  __device__ static T floor(T x) { return std::floor(x); }

  __device__ static T power(T a, T b) { return std::pow(a, b); }
  __device__ static T exp(T x) { return std::exp(x); }
  __device__ static T share(T x) { return std::exp(x); }
  __device__ static T expm1(T x) { return std::expm1(x); }
  __device__ static T log(T x) { return std::log(x); }
  __device__ static T log1p(T x) { return std::log1p(x); }
  __device__ static T sin(T x) { return std::sin(x); }
  __device__ static T cos(T x) { return std::cos(x); }
  __device__ static T tanh(T x) { return std::tanh(x); }
  __device__ static T erf(T x) { return std::erf(x); }
  __device__ static T relu(T x) { return x <= 0 ? 0 : x; }

  __device__ static T sigmoid(T x) {
    const T small = std::exp(-std::abs(x));
    return (x < 0 ? small : 1) / (small + 1);
  }

  __device__ static T softplus(T x) { return relu(x) + std::log1p(std::exp(-std::abs(x))); }

  __device__ static T normal_mass(T x) { return std::erfc(x * T(-1 / std::numbers::sqrt2)) / 2; }
  __device__ static T normal_density(T x) {
    return std::exp(T(-0.5) * x * x) * T(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  }

  __device__ static T activate(stw_activation activation, T x) {
    if (activation == STW_ACTIVATION_NONE) return x;
    if (activation == STW_ACTIVATION_RELU) return relu(x);
    if (activation == STW_ACTIVATION_SIGMOID) return sigmoid(x);
    return activation == STW_ACTIVATION_TANH ? std::tanh(x) : x * normal_mass(x);
  }
};

}  // namespace stw::cuda
