// Tensors that are made from numbers, or from the shape of another.

#include "onnx/import/importer.hpp"

namespace stw::onnx {
namespace {

ValueId constant(NodeImport& node) {
  return node.builder.add_constant(constant_of(node.node.attributes));
}

ValueId constant_of_shape(NodeImport& node) {
  Context host;
  const auto* given = find_attribute<Tensor>(node.node.attributes, "value");
  const ValueId value = node.builder.add_constant(given ? *given : ops::scalar(host, STW_F32, 0));
  const ValueId scalar = node.emit("reshape", {value}, {Shape()});
  return node.emit("copy", {node.emit("expand_to", {scalar, node[0]})});
}

ValueId shape(NodeImport& node) {
  return node.emit("shape_of", {node[0]},
                   {node.integer("start"), node.integer("end", STW_MAX_NDIM)});
}

ValueId size(NodeImport& node) {
  return node.emit("prod", {shape_of(node.builder, node[0])}, {Axes()});
}

// For each place in the last two axes, its column less its row.
ValueId diagonals(NodeImport& node) {
  return node.emit("subtract", {positions_along(node.builder, node[0], -1),
                                positions_along(node.builder, node[0], -2)});
}

ValueId eye_like(NodeImport& node) {
  if (node.type(0).ndim() > 2) fail(STW_ERROR_SHAPE, "input", "input must have two axes");
  const ValueId eye =
      node.emit("equal", {diagonals(node), node.builder.integer(node.integer("k"))});
  return node.has("dtype") ? node.builder.cast(eye, dtype_of(node.integer("dtype")))
                           : node.builder.cast_like(eye, node[0]);
}

ValueId triangle(NodeImport& node) {
  const ValueId k =
      node[1] == kAbsent ? node.builder.integer(0) : node.builder.cast(node[1], STW_I64);
  const ValueId kept = node.emit(node.integer("upper", 1) != 0 ? "greater_equal" : "less_equal",
                                 {diagonals(node), k});
  return node.emit("where", {kept, node[0], node.like(node[0], 0)});
}

constexpr Definition kCreationRules[] = {
    {"Constant value:tensor value_int:int value_ints:ints value_float:float value_floats:floats",
     constant},
    {"ConstantOfShape #shape value:tensor", constant_of_shape},
    {"EyeLike input dtype:type k:int", eye_like},
    {"Range #start #limit #delta", same_call, "range_of"},
    {"Shape data start:int end:int", shape},
    {"Size data", size},
    {"Trilu input #k? upper:int", triangle},
};

}  // namespace

std::span<const Definition> creation_rules() { return kCreationRules; }

}  // namespace stw::onnx
