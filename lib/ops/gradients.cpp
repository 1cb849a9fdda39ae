#include "ops/gradients.hpp"

#include "ops/row_gradient.hpp"

namespace stw::ops {
namespace {

// A sum of 16-bit gradients stays in f32 until `densify` rounds it.
Tensor accumulate(Context& context, const Tensor& sum, const Tensor& term) {
  return add(context, as_compute_type(context, sum), as_compute_type(context, term));
}

constexpr autograd::Arithmetic kArithmetic = {accumulate, copy, densify, add_aligned, merge_terms};

Tensor seed_for(Context& context, const Tensor& output, const Tensor& output_grad) {
  require_floating(output.dtype(), "output");
  if (!output_grad) return constant(context, output.dtype(), output.shape(), 1);
  require_type(output_grad, output.dtype(), "output_grad");
  require_shape(output_grad, output.shape(), "output_grad");
  return output_grad;
}

// A contiguous tensor that shares its storage with nothing that the caller can reach.
Tensor as_own(Context& context, const Tensor& gradient) {
  const bool own = gradient.is_contiguous() && gradient.is_sole_handle() &&
                   gradient.storage().is_unique() && !gradient.storage().borrowed();
  return own ? gradient : copy(context, gradient);
}

}  // namespace

Vector<autograd::NodeGradient> parameter_gradients(Context& context, const Tensor& output,
                                                   const Tensor& output_grad) {
  if (!output.requires_grad()) {
    fail(STW_ERROR_AUTOGRAD, "output",
         "output requires no gradients: it was not recorded from any parameter");
  }
  const RecordingScope unrecorded(context, false);
  const Tensor seed = seed_for(context, output, output_grad);
  Access access(context);
  Vector<autograd::NodeGradient> gradients =
      autograd::walk(context, access, kArithmetic, output, seed, {});
  autograd::make_lasting(context, kArithmetic, gradients);
  return gradients;
}

void backward(Context& context, autograd::PendingGradients& pending, const Tensor& output,
              const Tensor& output_grad) {
  const RecordingScope unrecorded(context, false);
  pending.add(context, kArithmetic, parameter_gradients(context, output, output_grad));
}

Vector<Tensor> grad(Context& context, const Tensor& output, std::span<const Tensor> inputs,
                    const Tensor& output_grad, bool differentiable) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].requires_grad()) {
      fail(STW_ERROR_AUTOGRAD, "inputs", "inputs[", i, "] requires no gradients");
    }
  }
  const RecordingScope scope(context, differentiable);
  const Tensor seed = seed_for(context, output, output_grad);
  Vector<Tensor> results;
  if (inputs.empty()) return results;
  Access access(context);
  for (auto& [node, gradient] :
       autograd::walk(context, access, kArithmetic, output, seed, inputs)) {
    Tensor dense = densify(context, gradient, node->dtype(), node->shape());
    gradient = {};
    results.push_back(differentiable ? std::move(dense) : dense.detached());
  }
  for (Tensor& result : results) result = as_own(context, result);
  return results;
}

const autograd::Gradient* collect_gradient(Context& context, autograd::PendingGradients& pending,
                                           const Tensor& parameter) {
  const RecordingScope unrecorded(context, false);
  return pending.collect(context, kArithmetic, parameter);
}

Tensor pending_grad(Context& context, const autograd::PendingGradients& pending,
                    const Tensor& parameter) {
  Access access(context);
  autograd::PendingGradients::claim(access, parameter);
  access.lock();
  const autograd::Gradient* gradient = pending.find(parameter);
  if (!gradient) return {};
  const RecordingScope unrecorded(context, false);
  return as_own(context, densify(context, *gradient, parameter.dtype(), parameter.shape()));
}

}  // namespace stw::ops
