// The backward walk. It changes no node, so many contexts can walk one history at once.
#pragma once

#include "autograd/node.hpp"
#include "core/access.hpp"

namespace stw::autograd {

struct NodeGradient {
  Ref<Node> node;
  Gradient gradient;
};

// The gradients of `output`, given `seed`: for each of `targets` in order, or if there are none,
// for every parameter that gets one. It adds the weights on the way to `access`, and locks that.
Vector<NodeGradient> walk(Context& context, Access& access, const Arithmetic& arithmetic,
                          const Tensor& output, const Tensor& seed,
                          std::span<const Tensor> targets);

}  // namespace stw::autograd
