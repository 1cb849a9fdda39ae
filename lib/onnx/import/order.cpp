// Operators that sort, rank and count.

#include "onnx/import/importer.hpp"

namespace stw::onnx {
namespace {

ValueId top_k(NodeImport& node) {
  const int64_t axis = node.integer("axis", -1);
  const bool largest = node.integer("largest", 1) != 0;
  const auto k = node.builder.formulas(node[1]);
  const bool is_known = k && k->size() == 1;
  // The top of a whole axis is how ONNX spells a sort.
  if (is_known && (*k)[0] == size_formula(node.type(0).size(axis)) &&
      !(node.is_read(0) && node.is_read(1))) {
    const ValueId out = node.emit(node.is_read(1) ? "argsort" : "sort", {node[0]}, {axis, largest});
    node.give(1, out);
    return out;
  }
  const size_t count = node.is_read(1) ? 2 : 1;
  if (is_known && is_number((*k)[0]))
    return node.give_all(
        node.emit("top_k", {node[0]}, {(*k)[0][0].argument, axis, !largest}, count));
  return node.give_all(node.emit("top_k_by", {node[0], node[1]}, {axis, !largest}, count));
}

ValueId position_of_extreme(NodeImport& node) {
  const int64_t axis = node.integer("axis");
  const auto find_in = [&](ValueId data) {
    return node.emit(node.strewn_name(), {data}, {axis, node.integer("keepdims", 1) != 0});
  };
  if (node.integer("select_last_index") == 0) return find_in(node[0]);
  const ValueId last =
      node.emit("subtract", {size_along(node.builder, node[0], axis), node.builder.integer(1)});
  return node.emit("subtract",
                   {last, find_in(node.emit("slice", {node[0]}, {axis, -1, INT64_MIN, -1}))});
}

ValueId cumsum(NodeImport& node) {
  const bool exclusive = node.integer("exclusive") != 0, reverse = node.integer("reverse") != 0;
  const auto axis = node.builder.integers(node[1]);
  if (!axis || axis->size() != 1)
    return node.emit("cumsum_by", {node[0], node[1]}, {exclusive, reverse});
  return node.builder.cast_like(node.emit("cumsum", {node[0]}, {(*axis)[0], exclusive, reverse}),
                                node[0]);
}

ValueId unique(NodeImport& node) {
  const int64_t axis = node.integer("axis");
  const ValueId data = node.has("axis") ? node[0] : node.emit("reshape", {node[0]}, {Shape{-1}});
  ValueId firsts = node.emit("group_slices", {data}, {axis}, 3);
  ValueId groups = firsts + 1, counts = firsts + 2;
  if (node.integer("sorted", 1) == 0) {
    const ValueId order = node.emit("argsort", {firsts}, {0});
    firsts = node.emit("take", {firsts, order}, {0});
    counts = node.emit("take", {counts, order}, {0});
    groups = node.emit("take", {node.emit("invert_permutation", {order}), groups}, {0});
  }
  node.give(1, firsts);
  node.give(2, groups);
  node.give(3, counts);
  return node.emit("take", {data, firsts}, {axis});
}

constexpr Definition kOrderRules[] = {
    {"ArgMax data axis:int keepdims:int select_last_index:int", position_of_extreme, "argmax"},
    {"ArgMin data axis:int keepdims:int select_last_index:int", position_of_extreme, "argmin"},
    {"CumSum x #axis exclusive:int reverse:int", cumsum},
    {.signature = "TopK x #k axis:int largest:int sorted:int", .rule = top_k, .outputs = 2},
    {.signature = "Unique x axis:int sorted:int", .rule = unique, .outputs = 4},
};

}  // namespace

std::span<const Definition> order_rules() { return kOrderRules; }

}  // namespace stw::onnx
