// Attention as one node: ONNX's, and the two of ONNX Runtime.

#include "onnx/import/idioms.hpp"
#include "onnx/message.hpp"

namespace stw::onnx {
namespace {

// From it on, a mask may be shorter than the keys.
constexpr int64_t kFirstWithShortMasks = 24;

bool is_given(std::span<const ValueId> values, size_t place) {
  return place < values.size() && values[place] != kAbsent;
}

[[noreturn]] void refuse_for_generation(std::string_view what) {
  refuse("it uses ", what, ", which serves text generation, and that is out of Strewn's scope");
}

void check_attention(const Node& node) {
  for (const char* name : {"q_num_heads", "kv_num_heads"})
    ops::require_among(integer_of(node.attributes, name, 1), 1, INT32_MAX, name);
  const auto* cap = find_attribute<double>(node.attributes, "softcap");
  const auto* scale = find_attribute<double>(node.attributes, "scale");
  if (cap && *cap != 0) refuse_for_generation("softcap");
  if (is_given(node.outputs, 3)) refuse_for_generation("qk_matmul_output");
  if (scale && *scale == 0) refuse("scale is 0");
  if (is_given(node.inputs, 4) != is_given(node.inputs, 5))
    refuse("it has only one of past_key and past_value");
}

ValueId standard_attention(NodeImport& node) {
  return node.give_all(node.builder.emit(
      "multi_head_attention", node.inputs,
      {node.integer("q_num_heads"), node.integer("kv_num_heads"), node.real("scale", 0),
       node.integer("is_causal"), node.opset() >= kFirstWithShortMasks},
      3));
}

void check_fused_attention(const Node& node) {
  ops::require_among(integer_of(node.attributes, "num_heads", 0), 1, INT32_MAX, "num_heads");
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const std::string_view name = operator_of(node).inputs[i].name;
    if (is_given(node.inputs, i) && (name.starts_with("past") || name.starts_with("cache")))
      refuse_for_generation(name);
  }
  for (size_t i = 1; i < node.outputs.size(); ++i) {
    if (is_given(node.outputs, i)) refuse_for_generation(i < 3 ? "present" : "qk");
  }
  if (integer_of(node.attributes, "do_rotary", 0) != 0) refuse_for_generation("do_rotary");
  const auto* sizes = find_attribute<std::vector<int64_t>>(node.attributes, "qkv_hidden_sizes");
  if (sizes && sizes->size() != 3)
    refuse("qkv_hidden_sizes has ", sizes->size(), " entries, and must have 3");
}

// Along the last axis. With no list of widths, they are equal.
ValueId split_in_three(Builder& builder, ValueId data, ValueId widths) {
  if (const auto known = builder.integers(widths); known && !known->empty())
    return builder.emit("split", {data}, {-1, *known}, 3);
  Node node = {&find_graph_operator("split_by"), {}, {data, builder.on_host(widths)}};
  node.attributes.set("axis", int64_t{-1});
  return builder.emit(std::move(node), 3);
}

ValueId attend(NodeImport& node, ValueId query, ValueId key, ValueId value, ValueId mask,
               ValueId bias) {
  if (mask != kAbsent) {
    const ValueId padding =
        node.emit("padding_bias", {mask, query, key}, {node.real("mask_filter_value", -10000)});
    bias = bias == kAbsent ? padding : node.emit("add", {padding, bias});
  }
  const int64_t heads = node.integer("num_heads");
  return node.emit("multi_head_attention", {query, key, value, bias},
                   {heads, heads, node.real("scale", 0), node.integer("unidirectional"), false}, 3);
}

// One matmul gives `all`: the query, the key and the value side by side.
ValueId attend_within(NodeImport& node, ValueId all, ValueId mask, ValueId bias) {
  const auto* sizes =
      find_attribute<std::vector<int64_t>>(node.node.attributes, "qkv_hidden_sizes");
  const int64_t width = node.type(1).size(-1);
  const ValueId widths = sizes        ? node.builder.list(*sizes)
                         : width >= 0 ? node.builder.list(Shape::filled(3, width / 3))
                                      : kAbsent;
  const ValueId query = split_in_three(node.builder, all, widths);
  return attend(node, query, query + 1, query + 2, mask, bias);
}

ValueId self_attention(NodeImport& node) {
  ValueId all = node.emit("matmul", {node[0], node[1]});
  if (node[2] != kAbsent) all = node.emit("add", {all, node[2]});
  return attend_within(node, all, node[3], node[5]);
}

ValueId quantized_attention(NodeImport& node) {
  const ValueId all = quantized_matmul(node.builder, {node[0], node[6], node[3]},
                                       {node[1], node[7], node[4]}, node[2]);
  return attend_within(node, all, node[5], kAbsent);
}

// The bias holds those of the query, the key and the value, one after another.
ValueId projected_attention(NodeImport& node) {
  ValueId parts[] = {node[0], node[1], node[2]};
  if (node[3] != kAbsent) {
    const auto width_of = [&](ValueId part) {
      return node.emit("shape_of", {part}, {-1, STW_MAX_NDIM});
    };
    const ValueId widths =
        node.emit("concat", {width_of(node[0]), width_of(node[1]), width_of(node[2])}, {0});
    ValueId bias = split_in_three(node.builder, node[3], widths);
    for (ValueId& part : parts) part = node.emit("add", {part, bias++});
  }
  return attend(node, parts[0], parts[1], parts[2], node[4], node[5]);
}

#define STW_HEADS " num_heads:int! mask_filter_value:float scale:float unidirectional:int"

constexpr Definition kMultiHeadRules[] = {
    {"Attention q k v attn_mask? past_key? past_value? nonpad_kv_seqlen? is_causal:int "
     "kv_num_heads:int "
     "q_num_heads:int qk_matmul_output_mode:int scale:float softcap:float softmax_precision:type",
     standard_attention, nullptr, 4, 23, check_attention},
    {"com.microsoft.Attention input weights bias? mask_index? past? attention_bias? "
     "past_sequence_length? "
     "do_rotary:int past_present_share_buffer:int qkv_hidden_sizes:ints "
     "rotary_embedding_dim:int" STW_HEADS,
     self_attention, nullptr, 2, 1, check_fused_attention},
    {"com.microsoft.MultiHeadAttention query key value bias? key_padding_mask? attention_bias? "
     "past_key? "
     "past_value? past_sequence_length? cache_indirection?" STW_HEADS,
     projected_attention, nullptr, 4, 1, check_fused_attention},
    {"com.microsoft.QAttention input weight bias input_scale weight_scale mask_index? "
     "input_zero_point? weight_zero_point? past? do_rotary:int "
     "past_present_share_buffer:int" STW_HEADS,
     quantized_attention, nullptr, 2, 1, check_fused_attention},
};

}  // namespace

std::span<const Definition> multi_head_rules() { return kMultiHeadRules; }

}  // namespace stw::onnx
