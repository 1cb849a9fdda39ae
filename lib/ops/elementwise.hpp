// What the elementwise operators share.
#pragma once

#include "ops/internal.hpp"

namespace stw::ops {

// The backward rule of a function of one input. `at` says which tensor is saved and passed to it.
struct Derivative {
  enum At : uint8_t { kNothing, kInput, kResult };

  At at;
  Tensor (*rule)(Context& context, const Tensor& at, const Tensor& incoming,
                 const Formula& formula);
};

// Applies a function of one input, and records it.
Tensor apply(Context& context, const Formula& formula, const Tensor& data,
             const Derivative& derivative);

// `data` times a derivative that is piecewise constant in `at`, such as that of `relu`. `formula`
// is one of the map kernel's gradient functions.
Tensor gate(Context& context, const Formula& formula, const Tensor& at, const Tensor& data);

// `scale * data + shift` and `scale * a * b`, for floating-point types.
Tensor affine(Context& context, const Tensor& data, double scale, double shift = 0);
Tensor scaled_product(Context& context, double scale, const Tensor& a, const Tensor& b);

// The gradient of an activation's input, computed from its result. GELU has no such form.
Tensor activation_backward(Context& context, stw_activation activation, const Tensor& result,
                           const Tensor& incoming);

}  // namespace stw::ops
