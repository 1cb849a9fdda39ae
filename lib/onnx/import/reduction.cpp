// Reductions over axes, and the global pools.

#include "onnx/import/importer.hpp"

namespace stw::onnx {
namespace {

ValueId over_axes(NodeImport& node, ValueId data, stw_reduce reduce, bool keep_axes) {
  return reduced(node.builder, data, node[1], reduce, keep_axes,
                 node.integer("noop_with_empty_axes") != 0);
}

ValueId over_axes(NodeImport& node, ValueId data, stw_reduce reduce = STW_REDUCE_SUM) {
  return over_axes(node, data, reduce, node.integer("keepdims", 1) != 0);
}

template <stw_reduce kReduce>
ValueId plain_reduction(NodeImport& node) {
  return over_axes(node, node[0], kReduce);
}

ValueId in_own_type(NodeImport& node, ValueId result) {
  return node.builder.cast_like(result, node[0]);
}

ValueId as_floats(NodeImport& node) { return widened(node.builder, node[0], true); }

ValueId l1_norm(NodeImport& node) { return over_axes(node, node.emit("abs", {node[0]})); }

ValueId sum_of_squares(NodeImport& node) {
  const ValueId data = widened(node.builder, node[0]);
  return in_own_type(node, over_axes(node, node.emit("multiply", {data, data})));
}

ValueId l2_norm(NodeImport& node) {
  const ValueId total = over_axes(node, node.emit("square", {as_floats(node)}));
  return in_own_type(node, node.emit("safe_sqrt", {total}));
}

ValueId log_sum(NodeImport& node) {
  return in_own_type(node, node.emit("log", {over_axes(node, as_floats(node))}));
}

ValueId log_sum_exp(NodeImport& node) {
  const ValueId data = as_floats(node);
  const ValueId top = over_axes(node, node.emit("detach", {data}), STW_REDUCE_MAX, true);
  const ValueId shift = finite_or_zero(node.builder, top);
  const ValueId sums = over_axes(node, node.emit("exp", {node.emit("subtract", {data, shift})}));
  const ValueId shifts = node.emit("reshape_to", {shift, shape_of(node.builder, sums)}, {false});
  return in_own_type(node, node.emit("add", {node.emit("log", {sums}), shifts}));
}

// Over all axes but the batch and the channels.
ValueId pooled(NodeImport& node, ValueId data, stw_reduce reduce) {
  return reduced(node.builder, data, axes_from(node.builder, data, 2), reduce, true, true);
}

ValueId average_pool(NodeImport& node) { return pooled(node, node[0], STW_REDUCE_MEAN); }
ValueId max_pool(NodeImport& node) { return pooled(node, node[0], STW_REDUCE_MAX); }

ValueId lp_pool(NodeImport& node) {
  const auto order = static_cast<double>(node.integer("p", 2));
  const ValueId sizes = node.emit("abs", {as_floats(node)});
  const ValueId total =
      pooled(node, node.emit("power", {sizes, node.like(sizes, order)}), STW_REDUCE_SUM);
  return in_own_type(node, node.emit("safe_power", {total, node.like(total, 1 / order)}));
}

#define STW_REDUCTION(name) name " data #axes? keepdims:int noop_with_empty_axes:int"

constexpr Definition kReductionRules[] = {
    {"GlobalAveragePool x", average_pool},
    {.signature = "GlobalLpPool x p:int", .rule = lp_pool, .since = 2},
    {"GlobalMaxPool x", max_pool},
    {STW_REDUCTION("ReduceL1"), l1_norm},
    {STW_REDUCTION("ReduceL2"), l2_norm},
    {STW_REDUCTION("ReduceLogSum"), log_sum},
    {STW_REDUCTION("ReduceLogSumExp"), log_sum_exp},
    {STW_REDUCTION("ReduceMax"), plain_reduction<STW_REDUCE_MAX>},
    {STW_REDUCTION("ReduceMean"), plain_reduction<STW_REDUCE_MEAN>},
    {STW_REDUCTION("ReduceMin"), plain_reduction<STW_REDUCE_MIN>},
    {STW_REDUCTION("ReduceProd"), plain_reduction<STW_REDUCE_PROD>},
    {STW_REDUCTION("ReduceSum"), plain_reduction<STW_REDUCE_SUM>},
    {STW_REDUCTION("ReduceSumSquare"), sum_of_squares},
};

}  // namespace

std::span<const Definition> reduction_rules() { return kReductionRules; }

}  // namespace stw::onnx
