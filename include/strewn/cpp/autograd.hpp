// Gradients; see autograd.h.
//
//   auto table = strewn::parameter(context, strewn::full(context, STW_F32, {100, 8}, 0));
//   strewn::backward(context, strewn::embedding(context, table, ids));
#pragma once

#include <vector>

#include "../autograd.h"
#include "context.hpp"
#include "tensor.hpp"

namespace strewn {

inline void set_requires_grad(const Context& context, const Tensor& tensor, bool requires_grad) {
  context.check(stw_tensor_set_requires_grad(context.get(), tensor.get(), requires_grad));
}

// Makes `tensor` require gradients, and returns it.
inline Tensor parameter(const Context& context, Tensor tensor) {
  set_requires_grad(context, tensor, true);
  return tensor;
}

inline void backward(const Context& context, const Tensor& output, const Tensor& output_grad = {}) {
  context.check(stw_backward(context.get(), output.get(), output_grad.get()));
}

inline std::vector<Tensor> grad(const Context& context, const Tensor& output,
                                const std::vector<Tensor>& inputs, const Tensor& output_grad = {},
                                bool differentiable = false) {
  const stw_grad_options options{sizeof options, differentiable};
  std::vector<stw_tensor*> handles(inputs.size());
  std::vector<Tensor> gradients;
  gradients.reserve(inputs.size());
  context.check(stw_grad(context.get(), output.get(), detail::Handles(inputs).get(),
                         std::ssize(inputs), output_grad.get(), &options, handles.data()));
  for (stw_tensor* handle : handles) gradients.push_back(Tensor::adopt(handle));
  return gradients;
}

// A null tensor if this context has added none.
inline Tensor pending_grad(const Context& context, const Tensor& parameter) {
  stw_tensor* out = nullptr;
  context.check(stw_pending_grad(context.get(), parameter.get(), &out));
  return Tensor::adopt(out);
}

// With no parameter, drops every pending gradient of the context.
inline void clear_grad(const Context& context, const Tensor& parameter = {}) {
  context.check(stw_clear_grad(context.get(), parameter.get()));
}

}  // namespace strewn
