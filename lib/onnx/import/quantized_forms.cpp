// Quantisers spell a layer as several nodes, between which its values are floats. These rules keep
// them bytes: in a table until its rows are gathered, and in a product until its sums are made.

#include <map>

#include "compile/rewrites/fusion.hpp"
#include "onnx/import/idioms.hpp"
#include "onnx/import/pattern.hpp"
#include "ops/packed.hpp"

namespace stw::onnx {
namespace {

using compile::input_of;

// The inputs of a `quantized_matmul`.
enum Input : uint8_t {
  kA,
  kB,
  kAZeroPoint,
  kBZeroPoint,
  kAScale,
  kBScale,
  kSource,
  kBias,
  kPacked
};

bool is_bytes(stw_dtype dtype) { return dtype == STW_U8 || dtype == STW_I8; }

// What a value is dequantised from. The codes are absent if it is not.
Quantized quantized_behind(const Builder& builder, ValueId value) {
  const Node* node = builder.producer(value);
  if (!node || !is(*node, "dequantize_linear")) return {};
  return {node->inputs[0], input_of(*node, 2), node->inputs[1]};
}

// Whether the scale and the zero point are each one for all, or differ only along `axis`.
bool varies_only_along(const Builder& builder, const Quantized& operand, int64_t axis) {
  return std::ranges::all_of(Values{operand.scale, operand.zero_point}, [&](ValueId values) {
    const Type type = builder.type(values);
    if (values == kAbsent || type.ndim() == 0) return true;
    return axis >= 0 && axis < type.ndim() &&
           type.shape == Shape::filled(type.ndim(), 1).with(axis, type.size(axis));
  });
}

constexpr int64_t kNoAxis = -1;

stw_activation activation_of(const Node& node) {
  if (is(node, "relu")) return STW_ACTIVATION_RELU;
  const bool exact_gelu = is(node, "gelu") && integer_of(node.attributes, "approximate", 0) == 0;
  return exact_gelu ? STW_ACTIVATION_GELU : STW_ACTIVATION_NONE;
}

// If the node adds a bias to a scaled product, or activates it, it becomes the product that does.
void absorb_product(const Builder& builder, Graph& graph, const Uses& uses, int32_t place) {
  Node& node = graph.nodes[place];
  const bool adds = is(node, "add");
  if (!adds && activation_of(node) == STW_ACTIVATION_NONE) return;
  for (size_t side = 0; side < node.inputs.size(); ++side) {
    const ValueId sums = node.inputs[side], bias = adds ? node.inputs[1 - side] : kAbsent;
    const int32_t earlier = uses.producer(sums);
    if (earlier < 0 || !is(graph.nodes[earlier], "quantized_matmul")) continue;
    Node product = graph.nodes[earlier];
    product.inputs.resize(kPacked + 1, kAbsent);
    const bool has_room = product.inputs[kAScale] != kAbsent &&
                          integer_of(product.attributes, "activation", 0) == 0 &&
                          (!adds || product.inputs[kBias] == kAbsent);
    const Shape columns = {builder.type(sums).size(-1)};
    if (!has_room || (adds && builder.type(bias).shape != columns) || uses.reads(sums) != 1 ||
        product.unrecorded != node.unrecorded || uses.has_change_among(earlier, place)) {
      continue;
    }
    if (adds) product.inputs[kBias] = bias;
    product.attributes.set("activation", activation_of(node));
    product.outputs = node.outputs;
    node = std::move(product);
    return;
  }
}

}  // namespace

ValueId source_of_codes(Builder& builder, ValueId codes) {
  const Node* node = builder.producer(codes);
  const bool rounds = node && is_among(*node, " dynamic_quantize quantize_linear ") &&
                      node->outputs[0] == codes && !builder.is_frozen(node->inputs[0]);
  return rounds ? node->inputs[0] : kAbsent;
}

ValueId quantized_matmul(Builder& builder, const Quantized& a, const Quantized& b, ValueId bias) {
  const ValueId source = a.scale != kAbsent ? source_of_codes(builder, a.codes) : kAbsent;
  return builder.emit(
      "quantized_matmul",
      {a.codes, b.codes, a.zero_point, b.zero_point, a.scale, b.scale, source, bias},
      {STW_ACTIVATION_NONE});
}

ValueId fuse_scales(Builder& builder, ValueId product) {
  Match match(builder);
  if (!match(product, "multiply(cast(sums),scale)") || builder.type(product).dtype != STW_F32)
    return product;
  const Node* sums = builder.producer(match["sums"]);
  const Type scale = builder.type(match["scale"]);
  if (!sums || !is(*sums, "quantized_matmul") || input_of(*sums, kAScale) != kAbsent ||
      (scale.ndim() != 0 && scale.shape != Shape{builder.type(match["sums"]).size(-1)})) {
    return product;
  }
  Quantized a = {sums->inputs[kA], input_of(*sums, kAZeroPoint), builder.scalar_like(product, 1)};
  Quantized b = {sums->inputs[kB], input_of(*sums, kBZeroPoint), match["scale"]};
  // The gradient of the source needs its own scale, apart from the weight's.
  if (const Node* rounding = builder.producer(a.codes);
      rounding && is(*rounding, "dynamic_quantize")) {
    match.bind("own", rounding->outputs[1]);
    if (match(b.scale, "multiply(own,other)")) a.scale = match["own"], b.scale = match["other"];
  }
  return quantized_matmul(builder, a, b);
}

ValueId fuse_dequantized_operands(Builder& builder, ValueId product) {
  Match match(builder);
  bool by_rows = false;  // the weight is [outputs, inputs]
  if (!match(product, "matmul(a,b)")) {
    if (!match(product, "linear(a,rows)|linear(a,rows,bias)")) return product;
    by_rows = !match(match["rows"], "turned=transpose(b)");
    if (by_rows) match.bind("b", match["rows"]);
    if (!by_rows && Operands{match.node("turned")}.list("axes") != Axes{1, 0}) return product;
  }
  const Quantized a = quantized_behind(builder, match["a"]);
  Quantized b = quantized_behind(builder, match["b"]);
  // Codes that are rounded in each run would get no gradient as a weight.
  if (!builder.is_frozen(b.codes) || builder.type(b.codes).ndim() != 2 ||
      !is_bytes(builder.type(a.codes).dtype) || !is_bytes(builder.type(b.codes).dtype) ||
      builder.type(product).dtype != STW_F32 || !varies_only_along(builder, a, kNoAxis) ||
      !varies_only_along(builder, b, by_rows ? 0 : 1)) {
    return product;
  }
  for (ValueId* values : {&b.scale, &b.zero_point}) {
    if (*values != kAbsent) *values = builder.emit("reshape", {*values}, {Shape{-1}});
  }
  if (by_rows) {
    const Tensor& rows = builder.graph().values[b.codes].initializer;
    b.codes = builder.add_constant(rows.with_layout({rows.shape()[1], rows.shape()[0]},
                                                    {rows.strides()[1], rows.strides()[0]}));
  }
  return quantized_matmul(builder, a, b, match["bias"]);
}

ValueId gather_codes(Builder& builder, ValueId gathered) {
  Match match(builder);
  if (!match(gathered, "rows=take[axis=0](table,ids)|rows=embedding(table,ids)")) return gathered;
  Quantized table = quantized_behind(builder, match["table"]);
  const bool by_rows = varies_only_along(builder, table, 0);
  if (!builder.is_frozen(table.codes) || builder.type(match["ids"]).ndim() < 0 ||
      !(by_rows || varies_only_along(builder, table, 1))) {
    return gathered;
  }
  const auto take = [&](ValueId values) {
    Node lookup = match.node("rows");
    lookup.inputs[0] = values;
    return builder.emit(std::move(lookup));
  };
  for (ValueId* values : {&table.scale, &table.zero_point}) {
    const Type type = builder.type(*values);
    if (type.ndim() <= 0) continue;
    *values = type.size(0) > 1
                  ? take(*values)
                  : builder.emit("reshape", {*values}, {type.shape->part(1, type.ndim())});
  }
  return builder.emit("dequantize_linear", {take(table.codes), table.scale, table.zero_point});
}

void finish_quantized_matmuls(Importer& builder, Graph& graph) {
  const auto is_product = [](const Node& node) { return is(node, "quantized_matmul"); };
  if (std::ranges::none_of(graph.nodes, is_product)) return;
  const Uses uses(graph);
  for (int32_t place = 0; place < std::ssize(graph.nodes); ++place)
    absorb_product(builder, graph, uses, place);
  std::map<ValueId, ValueId> packed;
  for (Node& node : graph.nodes) {
    if (builder.context.device() || !is_product(node)) continue;
    const ValueId b = node.inputs[kB];
    const Tensor weight = graph.values[b].initializer;
    if (!builder.is_frozen(b) || weight.stream() || weight.ndim() != 2 || !is_bytes(weight.dtype()))
      continue;
    if (!packed.contains(b))
      packed[b] = builder.add_constant(ops::pack_weight(builder.context, weight));
    node.inputs.resize(kPacked + 1, kAbsent);
    node.inputs[kPacked] = packed[b];
  }
}

}  // namespace stw::onnx
