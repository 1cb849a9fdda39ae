// The operators of quantised models.

#include "onnx/import/idioms.hpp"

namespace stw::onnx {
namespace {

// A scale or a zero point is for the whole tensor, for each place along the axis, or for a block.
// This gives it a shape that broadcasts to the first input's.
ValueId spread(NodeImport& node, ValueId values) {
  Builder& builder = node.builder;
  const int64_t axis = node.integer("axis", 1);
  const int64_t block = node.integer("block_size");
  const Type type = builder.type(values);
  if (values == kAbsent || type.ndim() == 0) return values;
  if (block <= 0 && type.shape == Shape{1}) return node.emit("reshape", {values}, {Shape()});
  if (block <= 0) return node.emit("along_axis", {values, node[0]}, {axis});
  const ValueId places = positions(builder, size_along(builder, node[0], axis));
  return node.emit("take", {values, node.emit("floor_divide", {places, builder.integer(block)})},
                   {axis});
}

ValueId quantize_linear(NodeImport& node) {
  Builder& builder = node.builder;
  const int64_t precision = node.integer("precision"), wanted = node.integer("output_dtype");
  const ValueId scale = precision != 0 ? builder.cast(node[1], dtype_of(precision)) : node[1];
  const ValueId zero_point =
      node[2] != kAbsent
          ? spread(node, node[2])
          : builder.cast(builder.integer(0), wanted != 0 ? dtype_of(wanted) : stw_dtype{STW_U8});
  return node.emit("quantize_linear", {node[0], spread(node, scale), zero_point});
}

ValueId dequantize_linear(NodeImport& node) {
  Builder& builder = node.builder;
  const ValueId out =
      node.emit("dequantize_linear", {node[0], widened(builder, spread(node, node[1])),
                                      spread(node, node[2]), source_of_codes(builder, node[0])});
  const int64_t wanted = node.integer("output_dtype");
  return wanted != 0 ? builder.cast(out, dtype_of(wanted)) : builder.cast_like(out, node[1]);
}

ValueId dynamic_quantize_linear(NodeImport& node) {
  return node.give_all(node.emit("dynamic_quantize", {node[0]}, {}, 3));
}

ValueId matmul_integer(NodeImport& node) {
  return quantized_matmul(node.builder, {node[0], node[2]}, {node[1], node[3]});
}

ValueId qlinear_matmul(NodeImport& node) {
  const auto scale = [&](size_t input) { return node.builder.cast(node[input], STW_F32); };
  const ValueId product =
      quantized_matmul(node.builder, {node[0], node[2], scale(1)}, {node[3], node[5], scale(4)});
  return node.emit("quantize_linear", {product, scale(6), node[7]});
}

ValueId dynamic_quantize_matmul(NodeImport& node) {
  const ValueId codes = node.emit("dynamic_quantize", {node[0]}, {}, 3);
  return quantized_matmul(node.builder, {codes, codes + 2, codes + 1}, {node[1], node[3], node[2]},
                          node[4]);
}

ValueId matmul_integer_to_float(NodeImport& node) {
  const auto single = [&](size_t input) {
    return node[input] == kAbsent ? kAbsent : node.builder.cast(node[input], STW_F32);
  };
  const ValueId out = quantized_matmul(node.builder, {node[0], node[4], single(2)},
                                       {node[1], node[5], single(3)}, single(6));
  return node.builder.cast_like(out, node[2]);
}

constexpr Definition kQuantizedRules[] = {
    {"DequantizeLinear x scale zero_point? axis:int block_size:int output_dtype:type",
     dequantize_linear},
    {"DynamicQuantizeLinear x", dynamic_quantize_linear, nullptr, 3},
    {"MatMulInteger a b a_zero_point? b_zero_point?", matmul_integer},
    {"QLinearMatMul a a_scale a_zero_point b b_scale b_zero_point y_scale y_zero_point",
     qlinear_matmul},
    {"QuantizeLinear x scale zero_point? axis:int block_size:int output_dtype:type precision:type "
     "saturate:int",
     quantize_linear},
    {"com.microsoft.DynamicQuantizeMatMul a b b_scale b_zero_point? bias?",
     dynamic_quantize_matmul},
    {"com.microsoft.MatMulIntegerToFloat a b a_scale b_scale a_zero_point? b_zero_point? bias?",
     matmul_integer_to_float},
};

}  // namespace

std::span<const Definition> quantized_rules() { return kQuantizedRules; }

}  // namespace stw::onnx
