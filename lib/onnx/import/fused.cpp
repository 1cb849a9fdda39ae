// The fused layers that ONNX Runtime's optimiser writes into encoders such as BERT. They are taken
// apart here, and a plan fuses what it can run as one.

#include "onnx/import/idioms.hpp"
#include "onnx/message.hpp"

namespace stw::onnx {
namespace {

constexpr double kFusedEpsilon = 1e-12;

// Applies the rule of one of ONNX's own operators.
ValueId import_as(NodeImport& node, std::string_view name, Values inputs, Attributes attributes) {
  const Node standard = {find_operator(name), node.node.name, {}, {}, std::move(attributes)};
  NodeImport inner = {node.builder, node.source, standard, inputs, {}};
  return operator_of(standard).rule(inner);
}

ValueId plus_optional(NodeImport& node, ValueId data, ValueId more) {
  return more == kAbsent ? data : node.emit("add", {data, more});
}

template <bool kByTanh>
ValueId biased_gelu(NodeImport& node) {
  return node.emit("gelu", {plus_optional(node, node[0], node[1])}, {kByTanh});
}

ValueId quick_gelu(NodeImport& node) {
  Attributes attributes;
  attributes.set("alpha", node.real("alpha", 1.702));
  return import_as(node, "Swish", {node[0]}, attributes);
}

ValueId fused_matmul(NodeImport& node) {
  const auto arranged = [&](ValueId matrices, const char* batch_flag, const char* flag) {
    if (node.integer(batch_flag) != 0) matrices = node.emit("as_row_axis", {matrices}, {0});
    return node.integer(flag) != 0 ? node.emit("as_row_axis", {matrices}, {-1}) : matrices;
  };
  const ValueId a = arranged(node[0], "transBatchA", "transA");
  const ValueId out = node.emit("matmul", {a, arranged(node[1], "transBatchB", "transB")});
  const double alpha = node.real("alpha", 1);
  return alpha == 1 ? out : node.emit("multiply", {out, node.like(out, alpha)});
}

void check_activation(const Node& node) {
  constexpr std::string_view kNames[] = {"Elu",     "HardSigmoid", "LeakyRelu", "Relu", "Selu",
                                         "Sigmoid", "Softplus",    "Softsign",  "Tanh"};
  const std::string& name = *find_attribute<std::string>(node.attributes, "activation");
  if (std::ranges::count(kNames, name) == 0)
    refuse("its activation is \"", name, "\", which Strewn lacks");
}

ValueId fused_gemm(NodeImport& node) {
  const Attributes& own = node.node.attributes;
  Attributes of_activation;
  for (const char* name : {"alpha", "beta", "gamma"}) {
    if (const Attribute* given = own.find(join({"activation_", name})))
      of_activation.set(name, *given);
  }
  const ValueId sums = import_as(node, "Gemm", {node[0], node[1], node[2]}, own);
  return import_as(node, *find_attribute<std::string>(own, "activation"), {sums}, of_activation);
}

// The bias comes first, so that it can join the matmul that made the input.
ValueId skip_sum(NodeImport& node, ValueId bias) {
  if (node.is_read(1) || node.is_read(2))
    fail(STW_ERROR_ARGUMENT, "", "its mean or inv_std_var is read, and Strewn gives neither");
  const ValueId sum = node.emit("add", {plus_optional(node, node[0], bias), node[1]});
  node.give(3, sum);
  return sum;
}

ValueId skip_layer_norm(NodeImport& node) {
  return node.emit("layer_norm", {skip_sum(node, node[4]), node[2], node[3]},
                   {node.real("epsilon", kFusedEpsilon)});
}

ValueId skip_rms_norm(NodeImport& node) {
  Attributes attributes;
  attributes.set("epsilon", node.real("epsilon", kFusedEpsilon));
  return import_as(node, "RMSNormalization", {skip_sum(node, node[3]), node[2]}, attributes);
}

ValueId simplified_layer_norm(NodeImport& node) {
  return import_as(node, "RMSNormalization", {node[0], node[1]}, node.node.attributes);
}

// The number of ones in each row of the mask, or zeros if there is none.
ValueId mask_index(NodeImport& node) {
  const ValueId mask = node[7] != kAbsent ? node[7] : node[0];
  const ValueId is_token = node[7] != kAbsent ? node.emit("equal", {mask, node.like(mask, 1)})
                                              : node.emit("not_equal", {mask, mask});
  return node.builder.cast(node.emit("sum", {is_token}, {Axes{1}, false}), STW_I32);
}

ValueId embed_layer_norm(NodeImport& node) {
  const auto rows = [&](ValueId table, ValueId ids) {
    return gather_codes(node.builder, node.emit("embedding", {table, ids}, {-1, false}));
  };
  if ((node[1] == kAbsent) != (node[4] == kAbsent))
    fail(STW_ERROR_ARGUMENT, "segment_ids", "it has only one of segment_ids and segment_embedding");
  const ValueId places =
      node[8] != kAbsent ? node[8] : positions(node.builder, size_along(node.builder, node[0], 1));
  const ValueId words = rows(node[2], node[0]);
  ValueId sum = node.emit("add", {words, rows(node[3], places)});
  if (node[1] != kAbsent) sum = node.emit("add", {sum, rows(node[4], node[1])});
  if (node.is_read(1)) node.give(1, mask_index(node));
  node.give(2, sum);
  return node.emit("layer_norm", {sum, node[5], node[6]}, {node.real("epsilon", kFusedEpsilon)});
}

// Its five weights are bytes. After the mask come their five scales, and then their zero points.
ValueId quantized_embed_layer_norm(NodeImport& node) {
  for (size_t i = 2; i < 7; ++i) {
    if (node[i] != kAbsent && node[i + 6] == kAbsent)
      fail(STW_ERROR_ARGUMENT, "segment_scale", "it has a segment_embedding, and no scale for it");
    if (node[i] != kAbsent)
      node.inputs[i] = node.emit("dequantize_linear", {node[i], node[i + 6], node[i + 11]});
  }
  node.inputs.resize(8);
  return embed_layer_norm(node);
}

constexpr Definition kFusedRules[] = {
    {"com.microsoft.BiasGelu a b", biased_gelu<false>},
    {"com.microsoft.EmbedLayerNormalization input_ids segment_ids? word_embedding "
     "position_embedding "
     "segment_embedding? gamma beta mask? position_ids? epsilon:float mask_index_type:int",
     embed_layer_norm, nullptr, 3},
    {"com.microsoft.FastGelu x bias?", biased_gelu<true>},
    {.signature = "com.microsoft.FusedGemm a b c? alpha:float beta:float transA:int transB:int "
                  "activation:string! "
                  "activation_alpha:float activation_beta:float activation_gamma:float",
     .rule = fused_gemm,
     .check = check_activation},
    {"com.microsoft.FusedMatMul a b alpha:float transA:int transB:int transBatchA:int "
     "transBatchB:int",
     fused_matmul},
    {"com.microsoft.Gelu x", biased_gelu<false>},
    {"com.microsoft.QEmbedLayerNormalization input_ids segment_ids? word_embedding "
     "position_embedding segment_embedding? gamma beta mask? word_scale position_scale "
     "segment_scale? gamma_scale beta_scale word_zero_point position_zero_point "
     "segment_zero_point? gamma_zero_point beta_zero_point epsilon:float",
     quantized_embed_layer_norm, nullptr, 2},
    {"com.microsoft.QuickGelu x alpha:float", quick_gelu},
    {"com.microsoft.SkipLayerNormalization input skip gamma beta? bias? epsilon:float",
     skip_layer_norm, nullptr, 4},
    {"com.microsoft.SkipSimplifiedLayerNormalization input skip gamma bias? epsilon:float",
     skip_rms_norm, nullptr, 4},
    // ONNX Runtime puts this one in ONNX's own domain.
    {"SimplifiedLayerNormalization x scale axis:int epsilon:float stash_type:type",
     simplified_layer_norm},
};

}  // namespace

std::span<const Definition> fused_rules() { return kFusedRules; }

}  // namespace stw::onnx
