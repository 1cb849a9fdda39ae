// The backward pass as the API offers it: the walk, with the operators as its arithmetic.
#pragma once

#include "autograd/pending.hpp"

namespace stw::ops {

// For each parameter that `output` depends on. A null `output_grad` stands for ones.
Vector<autograd::NodeGradient> parameter_gradients(Context& context, const Tensor& output,
                                                   const Tensor& output_grad);

// `output_grad` may be null, for ones.
void backward(Context& context, autograd::PendingGradients& pending, const Tensor& output,
              const Tensor& output_grad);

Vector<Tensor> grad(Context& context, const Tensor& output, std::span<const Tensor> inputs,
                    const Tensor& output_grad, bool differentiable);

// Null if there is none.
Tensor pending_grad(Context& context, const autograd::PendingGradients& pending,
                    const Tensor& parameter);

// What all contexts have pending for a parameter, whose gradients the caller has locked; or null.
const autograd::Gradient* collect_gradient(Context& context, autograd::PendingGradients& pending,
                                           const Tensor& parameter);

}  // namespace stw::ops
