// A bias and an activation join the product before them.

#include "compile/rewrites/fusion.hpp"
#include "ops/operators.hpp"

namespace stw::compile {
namespace {

stw_activation activation_of(const Node& node) {
  if (is_call_of(node, "relu")) return STW_ACTIVATION_RELU;
  if (is_call_of(node, "sigmoid")) return STW_ACTIVATION_SIGMOID;
  if (is_call_of(node, "tanh")) return STW_ACTIVATION_TANH;
  const bool exact_gelu = is_call_of(node, "gelu") && integer_attribute(node, "approximate") == 0;
  return exact_gelu ? STW_ACTIVATION_GELU : STW_ACTIVATION_NONE;
}

Runner bind_linear(const Node& node, int64_t /*opset*/) {
  const std::span<const Node> calls = replaced_calls(node);
  return bind_shortcut(
      node,
      [transposed = is_call_of(calls.front(), "matmul"), added = is_call_of(calls[1], "add"),
       activation = activation_of(calls.back())](Context& context,
                                                 std::span<const Tensor> operands) -> Tensor {
        const Tensor& data = operands[0];
        const Tensor& weight = operands[1];
        const Tensor& bias = operands[2];
        if (!is_full_precision(data.dtype()) || weight.ndim() != 2) return {};
        const int64_t outputs = weight.shape()[transposed ? 1 : 0];
        if (added && (bias.ndim() == 0 || bias.ndim() > data.ndim() || bias.size() != outputs ||
                      bias.shape().back() != outputs)) {
          return {};
        }
        const Tensor turned = transposed ? ops::transpose(context, weight, {}) : Tensor();
        const Tensor flat =
            added && bias.ndim() > 1 ? ops::reshape(context, bias, {outputs}) : Tensor();
        return ops::linear(context, data, turned ? turned : weight, flat ? flat : bias,
                           {activation});
      });
}

constexpr Operator kFusedLinear = {Domain::kFused, "fused_linear", bind_linear};

// One that has room for an activation, and for a bias if that is asked for.
const Node* absorb_matmul(Pattern& pattern, ValueId value, bool with_bias) {
  const Node* product = pattern.absorb(value, {"matmul", "linear"});
  if (!product) return nullptr;
  const int64_t weight_axes = pattern.ndim(product->inputs[1]);
  if ((weight_axes == 2 || weight_axes < 0) && integer_attribute(*product, "activation") == 0 &&
      (!with_bias || input_of(*product, 2) == kAbsent)) {
    return product;
  }
  pattern.retreat();
  return nullptr;
}

// What a node makes with several axes is rather the other branch of a residual block.
bool may_be_bias(const Pattern& pattern, ValueId value) {
  return !pattern.producer(value) || pattern.ndim(value) == 1;
}

}  // namespace

bool fuse_linear(Pattern& pattern) {
  const Node& last = pattern.last();
  const Node* sum = is_call_of(last, "add") ? &last : nullptr;
  if (activation_of(last) != STW_ACTIVATION_NONE) {
    if (const Node* product = absorb_matmul(pattern, last.inputs[0], false)) {
      pattern.fuse(kFusedLinear, {product->inputs[0], product->inputs[1], input_of(*product, 2)});
      return true;
    }
    sum = pattern.absorb(last.inputs[0], {"add"});
  }
  for (size_t side = 0; sum && side < 2; ++side) {
    const ValueId bias = sum->inputs[1 - side];
    if (!may_be_bias(pattern, bias)) continue;
    if (const Node* product = absorb_matmul(pattern, sum->inputs[side], true)) {
      pattern.fuse(kFusedLinear, {product->inputs[0], product->inputs[1], bias});
      return true;
    }
  }
  return false;
}

}  // namespace stw::compile
