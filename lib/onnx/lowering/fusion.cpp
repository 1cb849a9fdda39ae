// Operators of Strewn's that exporters spell as several nodes.

#include <cmath>
#include <numbers>

#include "onnx/lowering/lowering.hpp"

namespace stw::graph::onnx {
namespace {

// Whether it is `1 + erf(data / sqrt(2))`.
bool is_error_step(Lowering& lowering, ValueId value, ValueId data) {
  const Node* sum = lowering.made_by(value, "add");
  for (size_t side = 0; sum && side < 2; ++side) {
    const Node* erf = lowering.made_by(sum->inputs[side], "erf");
    if (!erf || !lowering.is_scalar(sum->inputs[1 - side], 1, data)) continue;
    const Node* quotient = lowering.made_by(erf->inputs[0], "divide");
    const Node* scaled = quotient ? quotient : lowering.made_by(erf->inputs[0], "multiply");
    return scaled && scaled->inputs[0] == data &&
           lowering.is_scalar(scaled->inputs[1], std::numbers::sqrt2 / (quotient ? 1 : 2), data);
  }
  return false;
}

// The product of the data, a half and the error step, in any order.
bool fuse_gelu(Lowering& lowering, const Node& node) {
  for (size_t side = 0; side < 2; ++side) {
    const Node* inner = lowering.made_by(node.inputs[side], "multiply");
    if (!inner) continue;
    const ValueId factors[] = {node.inputs[1 - side], inner->inputs[0], inner->inputs[1]};
    for (size_t place = 0; place < 6; ++place) {
      const ValueId data = factors[place % 3];
      const ValueId half = factors[(place + 1 + place / 3) % 3];
      const ValueId step = factors[(place + 2 - place / 3) % 3];
      if (!lowering.is_scalar(half, 0.5, data) || !is_error_step(lowering, step, data)) continue;
      lowering.emit("gelu", {data}, node.outputs[0]);
      return true;
    }
  }
  return false;
}

// The data over its norm, which is clipped from below and may then be expanded.
bool fuse_l2_normalize(Lowering& lowering, const Node& node) {
  const ValueId data = node.inputs[0];
  const Node* expand = lowering.made_by(node.inputs[1], "Expand");
  const Node* clip = lowering.made_by(expand ? expand->inputs[0] : node.inputs[1], "clip");
  const Node* norm = clip ? lowering.made_by(clip->inputs[0], "ReduceL2") : nullptr;
  if (!norm || norm->inputs[0] != data || integer_of(norm->attributes, "keepdims", 1) == 0)
    return false;
  const Integers axes(Lowering::setting(*norm, 1));
  const double epsilon = real_of(clip->attributes, "low", 0);
  if (axes.size() != 1 || !(epsilon > 0) || real_of(clip->attributes, "high", 0) != INFINITY)
    return false;

  const ValueId unit = expand ? lowering.add_value() : node.outputs[0];
  Node& fused = lowering.emit("l2_normalize", {data}, unit);
  fused.attributes.set("axis", axes[0]);
  fused.attributes.set("epsilon", epsilon);
  if (expand) {
    Node& expanded = lowering.emit(expand->op, expand->inputs, node.outputs[0]);
    expanded.inputs[0] = unit;
    expanded.attributes = expand->attributes;
  }
  return true;
}

}  // namespace

bool fuse(Lowering& lowering, const Node& node) {
  // A fused node reads its data later than the first of its parts did.
  if (lowering[node.outputs[0]].changed) return false;
  return (is(node, "Mul") && fuse_gelu(lowering, node)) ||
         (is(node, "Div") && fuse_l2_normalize(lowering, node));
}

}  // namespace stw::graph::onnx
