// A bias and an activation join the product before them, and a constant weight is packed.

#include <map>

#include "compile/rewrites/fusion.hpp"
#include "compile/rewrites/rewrites.hpp"
#include "ops/internal.hpp"
#include "ops/packed.hpp"

namespace stw::compile {
namespace {

stw_activation activation_of(const Node& node) {
  if (is_call_of(node, "relu")) return STW_ACTIVATION_RELU;
  if (is_call_of(node, "sigmoid")) return STW_ACTIVATION_SIGMOID;
  if (is_call_of(node, "tanh")) return STW_ACTIVATION_TANH;
  const bool exact_gelu = is_call_of(node, "gelu") && integer_attribute(node, "approximate") == 0;
  return exact_gelu ? STW_ACTIVATION_GELU : STW_ACTIVATION_NONE;
}

// What a matmul, a linear or a fused one does with its operands: the data, a weight and a bias.
struct Layer {
  explicit Layer(const Node& node) {
    const std::span calls =
        node.op->domain == Domain::kFused ? replaced_calls(node) : std::span(&node, 1);
    transposed = is_call_of(calls.front(), "matmul");
    added = calls.size() > 1 && is_call_of(calls[1], "add");
    activation = std::max(activation_of(calls.back()), integer_attribute(calls[0], "activation"));
  }

  int64_t outputs(const Tensor& weight) const { return weight.shape()[transposed ? 1 : 0]; }

  // An `add` may broadcast in other ways than a bias does.
  bool suits(const Tensor& data, const Tensor& weight, const Tensor& bias) const {
    if (!is_full_precision(data.dtype()) || weight.ndim() != 2) return false;
    return !bias || (bias.ndim() > 0 && bias.ndim() <= (added ? data.ndim() : 1) &&
                     bias.size() == outputs(weight) && bias.shape().back() == bias.size());
  }

  bool transposed;  // the weight is [inputs, outputs]
  bool added;       // the bias comes from an `add`
  stw_activation activation;
};

Runner bind_linear(const Node& node, int64_t /*opset*/) {
  return bind_shortcut(
      node, [layer = Layer(node)](Context& context, std::span<const Tensor> operands) -> Tensor {
        const Tensor &data = operands[0], &weight = operands[1], &bias = operands[2];
        if (!layer.suits(data, weight, bias)) return {};
        const Tensor turned = layer.transposed ? ops::transpose(context, weight, {}) : Tensor();
        const Tensor flat = bias && bias.ndim() > 1 ? ops::reshape(context, bias, {-1}) : Tensor();
        return ops::linear(context, data, turned ? turned : weight, flat ? flat : bias,
                           {layer.activation});
      });
}

// Its fourth operand is the packed weight. Gradients and a chosen provider need the plain one.
Runner bind_packed_linear(const Node& node, int64_t /*opset*/) {
  return bind_shortcut(
      node,
      [layer = Layer(replaced_calls(node)[0])](Context& context,
                                               std::span<const Tensor> operands) -> Tensor {
        const Tensor &data = operands[0], &weight = operands[1], &bias = operands[2];
        const Tensor matrix = layer.transposed ? weight : ops::transpose(context, weight, {});
        if (context.forced_provider || ops::wants_gradient(context, data, bias) ||
            data.dtype() != STW_F32 || (bias && bias.dtype() != STW_F32) || data.ndim() == 0 ||
            data.shape().back() != matrix.shape()[0] || !layer.suits(data, weight, bias)) {
          return {};
        }
        return ops::packed_matmul(
            context, data, matrix, operands[3],
            {.bias = ops::contiguous(context, bias), .activation = layer.activation});
      });
}

constexpr Operator kPackedLinear = {Domain::kFused, "packed_linear", bind_packed_linear};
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

// Small layers do better in a chain with their neighbours. A larger matrix is rather a table, which
// should not be held twice.
bool gains_from_packing(const Tensor& weight, const Layer& layer) {
  constexpr int64_t kMinElements = 1 << 16, kMaxElements = 1 << 22, kMinOutputs = 64;
  return weight.dtype() == STW_F32 && !weight.is_encoded() && !weight.stream() &&
         weight.ndim() == 2 && weight.size() >= kMinElements && weight.size() <= kMaxElements &&
         layer.outputs(weight) >= kMinOutputs;
}

}  // namespace

void pack_weights(Context& context, Graph& graph, ValueId first_imported,
                  std::span<const ValueId> non_constant) {
  // Under a memory limit, the copies could crowd out the run.
  if (context.device() || memory::limit() != 0) return;
  const Uses uses(graph);
  std::map<std::pair<ValueId, bool>, ValueId> packed;
  for (int32_t place = 0; place < std::ssize(graph.nodes); ++place) {
    const Node& node = graph.nodes[place];
    const bool is_layer =
        node.op == &kFusedLinear || is_call_of(node, "matmul") || is_call_of(node, "linear");
    if (!is_layer || node.outputs[0] < first_imported) continue;
    const Layer layer(node);
    const ValueId source = node.inputs[1];
    const Tensor weight = graph.values[source].initializer;
    if (!is_constant(graph, uses, non_constant, source) || !gains_from_packing(weight, layer))
      continue;
    const auto [entry, is_new] =
        packed.try_emplace({source, layer.transposed}, static_cast<ValueId>(graph.values.size()));
    if (is_new) {
      const Tensor matrix = layer.transposed ? weight : ops::transpose(context, weight, {});
      graph.values.push_back({.name = join({graph.values[source].name, ".packed"}),
                              .dtype = STW_I32,
                              .initializer = ops::pack_weight(context, matrix)});
    }
    Pattern(graph, uses, place)
        .fuse(kPackedLinear, {node.inputs[0], source, input_of(node, 2), entry->second});
  }
}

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
