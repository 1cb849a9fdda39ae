// Functions of one floating-point number. In each rule x is the input, y the result, and g the
// incoming gradient.

#include <numbers>

#include "ops/elementwise.hpp"

namespace stw::ops {
namespace {

Tensor function(Context& context, const Formula& formula, const Tensor& data, Derivative::At at,
                decltype(Derivative::rule) rule) {
  require_floating(data.dtype(), "data");
  return apply(context, formula, data, {at, rule});
}

Tensor rounding(Context& context, stw_map_function function, const Tensor& data) {
  require_floating(data.dtype(), "data");
  return map(context, function, data.dtype(), {data}, data.dtype());
}

}  // namespace

Tensor square(Context& context, const Tensor& data) {
  return function(
      context, STW_MAP_SQUARE, data, Derivative::kInput,
      [](auto& context, auto& x, auto& g, auto&) { return scaled_product(context, 2, g, x); });
}

Tensor sqrt(Context& context, const Tensor& data) {
  return function(context, STW_MAP_SQRT, data, Derivative::kResult,
                  [](auto& context, auto& y, auto& g, auto&) {
                    return divide(context, g, affine(context, y, 2));
                  });
}

Tensor reciprocal(Context& context, const Tensor& data) {
  return function(context, STW_MAP_RECIPROCAL, data, Derivative::kResult,
                  [](auto& context, auto& y, auto& g, auto&) {
                    return scaled_product(context, -1, multiply(context, g, y), y);
                  });
}

Tensor exp(Context& context, const Tensor& data) {
  return function(context, STW_MAP_EXP, data, Derivative::kResult,
                  [](auto& context, auto& y, auto& g, auto&) { return multiply(context, g, y); });
}

Tensor expm1(Context& context, const Tensor& data) {
  return function(
      context, STW_MAP_EXPM1, data, Derivative::kInput,
      [](auto& context, auto& x, auto& g, auto&) { return multiply(context, g, exp(context, x)); });
}

Tensor log(Context& context, const Tensor& data) {
  return function(context, STW_MAP_LOG, data, Derivative::kInput,
                  [](auto& context, auto& x, auto& g, auto&) { return divide(context, g, x); });
}

Tensor log1p(Context& context, const Tensor& data) {
  return function(context, STW_MAP_LOG1P, data, Derivative::kInput,
                  [](auto& context, auto& x, auto& g, auto&) {
                    return divide(context, g, affine(context, x, 1, 1));
                  });
}

Tensor sin(Context& context, const Tensor& data) {
  return function(
      context, STW_MAP_SIN, data, Derivative::kInput,
      [](auto& context, auto& x, auto& g, auto&) { return multiply(context, g, cos(context, x)); });
}

Tensor cos(Context& context, const Tensor& data) {
  return function(context, STW_MAP_COS, data, Derivative::kInput,
                  [](auto& context, auto& x, auto& g, auto&) {
                    return scaled_product(context, -1, g, sin(context, x));
                  });
}

// Dividing twice keeps the square of a small cosine from underflowing in f16.
Tensor tan(Context& context, const Tensor& data) {
  return function(context, STW_MAP_TAN, data, Derivative::kInput,
                  [](auto& context, auto& x, auto& g, auto&) {
                    const Tensor cosine = cos(context, x);
                    return divide(context, divide(context, g, cosine), cosine);
                  });
}

Tensor erf(Context& context, const Tensor& data) {
  return function(context, STW_MAP_ERF, data, Derivative::kInput,
                  [](auto& context, auto& x, auto& g, auto&) {
                    const Tensor bell = exp(context, scaled_product(context, -1, x, x));
                    return scaled_product(context, 2 * std::numbers::inv_sqrtpi, g, bell);
                  });
}

Tensor floor(Context& context, const Tensor& data) {
  return rounding(context, STW_MAP_FLOOR, data);
}
Tensor ceil(Context& context, const Tensor& data) { return rounding(context, STW_MAP_CEIL, data); }
Tensor round(Context& context, const Tensor& data) {
  return rounding(context, STW_MAP_ROUND, data);
}

}  // namespace stw::ops
