#include <strewn/autograd.h>

#include "api/call.hpp"
#include "ops/gradients.hpp"

namespace api = stw::api;
namespace ops = stw::ops;

namespace {

struct GradOptions {
  stw_bool differentiable = 0;
};

}  // namespace

stw_status stw_tensor_set_requires_grad(stw_context* context, stw_tensor* tensor,
                                        stw_bool requires_grad) {
  return api::run(context, "tensor_set_requires_grad", [&](api::Arguments read) {
    stw::autograd::set_requires_grad(read.foreign(tensor, "tensor"), requires_grad != 0);
  });
}

stw_bool stw_tensor_requires_grad(const stw_tensor* tensor) {
  return api::is_valid(tensor) && tensor->history;
}

stw_status stw_backward(stw_context* context, const stw_tensor* output,
                        const stw_tensor* output_grad) {
  return api::run_operator(context, "backward", [&](api::Arguments read) {
    const auto from = read.tensor(output, "output");
    ops::backward(*context, context->pending, from,
                  read.optional_values(output_grad, "output_grad"));
  });
}

stw_status stw_pending_grad(stw_context* context, const stw_tensor* parameter, stw_tensor** out) {
  return api::run(context, "pending_grad", out, [&](api::Arguments read) {
    return ops::pending_grad(*context, context->pending, read.tensor(parameter, "parameter"));
  });
}

stw_status stw_clear_grad(stw_context* context, const stw_tensor* parameter) {
  return api::run(context, "clear_grad", [&](api::Arguments read) {
    parameter ? context->pending.clear(*context, read.foreign(parameter, "parameter"))
              : context->pending.clear(*context);
  });
}

void stw_grad_options_init(stw_grad_options* options, int64_t struct_size) {
  api::init_options(options, struct_size, GradOptions{});
}

stw_status stw_grad(stw_context* context, const stw_tensor* output, stw_tensor* const* inputs,
                    int64_t count, const stw_tensor* output_grad, const stw_grad_options* options,
                    stw_tensor** out) {
  if (out) std::fill_n(out, count, nullptr);
  return api::run_operator(context, "grad", [&](api::Arguments read) {
    const auto from = read.tensor(output, "output");
    const auto targets = read.list(inputs, count, "inputs", &api::Arguments::tensor);
    const auto seed = read.optional_values(output_grad, "output_grad");
    if (count > 0) api::required(out, "out");
    auto gradients = ops::grad(*context, from, targets, seed,
                               read.options<GradOptions>(options).differentiable != 0);
    for (int64_t i = 0; i < count; ++i) out[i] = gradients[i].leak();
  });
}
