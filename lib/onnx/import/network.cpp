// The layers of dense networks.

#include "onnx/import/idioms.hpp"

namespace stw::onnx {
namespace {

// In earlier opsets, a softmax spans all the axes from its own on.
constexpr int64_t kFirstSoftmaxAlongOneAxis = 13;
// In earlier opsets, a Dropout's mask has the data's type.
constexpr int64_t kFirstWithBoolMask = 10;

ValueId gemm(NodeImport& node) {
  const auto matrix = [&](size_t input, bool transposed) {
    if (!transposed && node.type(input).ndim() == 2) return node[input];
    return node.emit("transpose", {node[input]}, {transposed ? Axes{1, 0} : Axes{0, 1}});
  };
  const auto scaled = [&](ValueId data, const char* name) {
    const double scale = node.real(name, 1);
    return scale == 1 ? data : node.emit("multiply", {data, node.like(data, scale)});
  };
  const bool weight_by_rows = node.integer("transB") != 0;
  const ValueId data = matrix(0, node.integer("transA") != 0);
  const ValueId bias =
      node[2] == kAbsent || node.real("beta", 1) == 0 ? kAbsent : scaled(node[2], "beta");
  const Shape outputs = {node.type(1).size(weight_by_rows ? 0 : 1)};
  if (node.real("alpha", 1) == 1 && (bias == kAbsent || node.type(2).shape == outputs)) {
    const ValueId layer = node.emit("linear", {data, matrix(1, !weight_by_rows), bias});
    return fuse_dequantized_operands(node.builder, layer);
  }
  const ValueId out = scaled(node.emit("matmul", {data, matrix(1, weight_by_rows)}), "alpha");
  return bias == kAbsent ? out : node.emit("add", {out, bias});
}

ValueId matmul(NodeImport& node) {
  return fuse_dequantized_operands(node.builder, fuse_attention(node.builder, same_call(node)));
}

ValueId einsum(NodeImport& node) {
  return node.builder.emit(
      {&find_graph_operator("einsum"), {}, node.inputs, {}, node.node.attributes});
}

bool is_last_axis(const NodeImport& node, int64_t axis) {
  return axis == -1 || (node.type(0).shape && axis == node.type(0).ndim() - 1);
}

// Applies an operator on rows to the first input's axes from `axis` on, taken as one.
ValueId on_merged_axes(NodeImport& node, int64_t axis, const char* op, Argument argument) {
  const ValueId rows = node.emit(op, {node.emit("flatten", {node[0]}, {axis})}, {argument});
  return node.emit("reshape_to", {rows, shape_of(node.builder, node[0])}, {false});
}

ValueId softmax(NodeImport& node) {
  const bool along_one = node.opset() >= kFirstSoftmaxAlongOneAxis;
  const int64_t axis = node.integer("axis", along_one ? -1 : 1);
  if (!along_one && !is_last_axis(node, axis))
    return on_merged_axes(node, axis, node.strewn_name(), -1);
  // In attention, a row that is wholly masked gets zeros, as in PyTorch.
  if (is(node.node, "Softmax") && node.is_read(0) && node.source.weighs_rows[node.node.outputs[0]])
    return node.emit("masked_softmax", {node[0]}, {axis, false});
  return node.emit(node.strewn_name(), {node[0]}, {axis});
}

// Over the axes from the node's own on, which are kept.
ValueId trailing_mean(NodeImport& node, ValueId data) {
  const int64_t axis = node.integer("axis", -1);
  ValueId axes = axes_from(node.builder, data, axis);
  if (axis >= 0) {
    // The axis is listed even if the data lacks it, since an empty list would mean all axes.
    const ValueId later = node.emit("slice", {axes}, {0, 1, INT64_MAX, 1});
    axes = node.emit("concat", {node.builder.list({&axis, 1}), later}, {0});
  }
  return reduced(node.builder, data, axes, STW_REDUCE_MEAN, true);
}

ValueId inverse_rms(NodeImport& node, ValueId data) {
  const ValueId mean = trailing_mean(node, node.emit("square", {data}));
  const ValueId padded = node.emit("add", {mean, node.like(mean, node.real("epsilon", 1e-5))});
  return node.emit("reciprocal", {node.emit("sqrt", {padded})});
}

ValueId layer_norm(NodeImport& node) {
  const int64_t axis = node.integer("axis", -1);
  const double epsilon = node.real("epsilon", 1e-5);
  if (node.is_read(1) || node.is_read(2)) {
    const ValueId stashed = node.builder.cast(node[0], dtype_of(node.integer("stash_type", 1)));
    const ValueId mean = trailing_mean(node, stashed);
    node.give(1, mean);
    node.give(2, inverse_rms(node, node.emit("subtract", {stashed, mean})));
  }
  const auto spans_a_row = [&](size_t input) {
    const int64_t width = node.type(input).size(0);
    return node[input] == kAbsent ||
           (node.type(input).ndim() == 1 && (width > 1 || width == node.type(0).size(-1)));
  };
  if (is_last_axis(node, axis) && spans_a_row(1) && spans_a_row(2))
    return node.emit("layer_norm", {node[0], node[1], node[2]}, {epsilon});
  const ValueId scaled =
      node.emit("multiply", {on_merged_axes(node, axis, "layer_norm", epsilon), node[1]});
  return node[2] == kAbsent ? scaled : node.emit("add", {scaled, node[2]});
}

ValueId rms_norm(NodeImport& node) {
  const ValueId data = widened(node.builder, node[0]);
  const ValueId normal = node.emit("multiply", {data, inverse_rms(node, data)});
  return node.emit("multiply", {node.builder.cast_like(normal, node[1]), node[1]});
}

ValueId lp_norm(NodeImport& node) {
  const int64_t order = node.integer("p", 2);
  ops::require_among(order, 1, 2, "p");
  const ValueId data = widened(node.builder, node[0]);
  const ValueId sums = node.emit("sum", {node.emit(order == 1 ? "abs" : "square", {data})},
                                 {Axes{node.integer("axis", -1)}, true});
  const ValueId is_zero = node.emit("equal", {sums, node.like(sums, 0)});
  const ValueId safe = node.emit("where", {is_zero, node.like(sums, 1), sums});
  return node.builder.cast_like(
      node.emit("divide", {data, order == 1 ? safe : node.emit("sqrt", {safe})}), node[0]);
}

ValueId batch_norm(NodeImport& node) {
  const bool by_batch = node.integer("training_mode") != 0;
  const bool gives_statistics = node.is_read(1) || node.is_read(2);
  if (gives_statistics && !by_batch)
    fail(STW_ERROR_ARGUMENT, "training_mode", "it gives statistics only with training_mode");
  // A graph that reads the new statistics, or that is fed the old ones, keeps them itself.
  const bool tracked = by_batch && !gives_statistics && node.is_weight(3) && node.is_weight(4);
  const Statistics statistics = tracked    ? Statistics::kTracked
                                : by_batch ? Statistics::kBatch
                                           : Statistics::kRunning;
  const ValueId out =
      node.builder.emit("batch_norm", node.inputs,
                        {node.real("epsilon", 1e-5), node.real("momentum", 0.9), statistics}, 3);
  for (ValueId i = 0; tracked && i < 2; ++i)
    node.builder.add({&kStoreStatistic, node.node.name, {out + 1 + i, node[3 + i]}});
  return node.give_all(out);
}

ValueId dropout(NodeImport& node) {
  Builder& builder = node.builder;
  const ValueId enabled = node[2] == kAbsent ? builder.integer(0) : node[2];
  if (builder.number(enabled) == 0 && !node.is_read(1)) return node[0];
  Context host;
  const ValueId rate =
      node[1] != kAbsent ? node[1] : builder.add_constant(ops::scalar(host, STW_F32, 0.5));
  // A mode that is fed to each run holds in serving too.
  const bool is_fed =
      node.source.nesting == Nesting::kMain && !builder.graph().values[enabled].initializer;
  const ValueId out =
      node.emit("dropout_if", {node[0], rate, enabled}, {is_fed}, node.is_read(1) ? 2 : 1);
  if (node.is_read(1))
    node.give(1, node.opset() < kFirstWithBoolMask ? out + 1 : builder.cast(out + 1, STW_BOOL));
  return out;
}

constexpr Definition kNetworkRules[] = {
    {"BatchNormalization x scale bias mean variance epsilon:float momentum:float training_mode:int",
     batch_norm, nullptr, 3, 7},
    {"Dropout data #ratio? #training_mode? seed:int", dropout, nullptr, 2, 7},
    {"Einsum inputs* equation:string!", einsum},
    {"Gemm a b c? alpha:float beta:float transA:int transB:int broadcast:int", gemm},
    {"LayerNormalization x scale bias? axis:int epsilon:float stash_type:type", layer_norm, nullptr,
     3},
    {"LogSoftmax input axis:int", softmax, "log_softmax"},
    {"LpNormalization input axis:int p:int", lp_norm},
    {"MatMul a b", matmul, "matmul"},
    {"RMSNormalization x scale axis:int epsilon:float stash_type:type", rms_norm},
    {"Softmax input axis:int", softmax, "softmax"},
};

}  // namespace

std::span<const Definition> network_rules() { return kNetworkRules; }

}  // namespace stw::onnx
