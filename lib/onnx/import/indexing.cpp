// Gathers and scatters.

#include "onnx/import/idioms.hpp"

namespace stw::onnx {
namespace {

// One slice at a constant place is a view. A table keeps its `take`, for the sparse gradient.
std::optional<ValueId> select(NodeImport& node, int64_t axis) {
  Builder& builder = node.builder;
  const auto index = builder.integers(node[1]);
  const int64_t size = node.type(0).size(axis);
  if (!index || node.type(1).ndim() != 0 || builder.graph().values[node[0]].initializer) return {};
  const int64_t place = (*index)[0];
  if (size <= 0 || place < -size || place >= size) return {};
  const int64_t start = place < 0 ? place + size : place;
  const ValueId slice = node.emit("slice", {node[0]}, {axis, start, start + 1, 1});
  return node.emit("squeeze", {slice, builder.integer(axis)});
}

ValueId gather(NodeImport& node) {
  const int64_t axis = node.integer("axis");
  const Tensor& table = node.builder.graph().values[node[0]].initializer;
  if (axis == 0 && table && table.is_encoded())
    return node.emit("embedding", {node[0], node[1]}, {-1, false});
  const int64_t padding = node.integer(kPaddingAttribute, -1);
  const bool padded = padding >= 0 && padding < node.type(0).size(0);
  const bool scaled = node.integer(kFrequencyAttribute) != 0;
  // These options only change the gradient.
  if ((padded || scaled) && !node.builder.is_frozen(node[0]))
    return node.emit("embedding", {node[0], node[1]}, {padded ? padding : -1, scaled});
  if (const auto view = select(node, axis)) return *view;
  return gather_codes(node.builder, node.emit("take", {node[0], node[1]}, {axis}));
}

ValueId gather_nd(NodeImport& node) {
  return node.emit("gather_nd", {node[0], node[1]},
                   {STW_INDEX_RAISE, 0.0, node.integer("batch_dims")});
}

// Whether the indices are known to be as long as the data along all the other axes.
bool covers_data(const NodeImport& node) {
  const Type data = node.type(0), indices = node.type(1);
  const int64_t axis = node.integer("axis");
  if (!data.shape || indices.ndim() != data.ndim() || data.size(axis) == kUnknownSize) return false;
  return data.shape->with(resolve_axis(axis, *data.shape), indices.size(axis)) == indices.shape;
}

ValueId gather_elements(NodeImport& node) {
  return node.emit(covers_data(node) ? "take_along_axis" : "take_within", {node[0], node[1]},
                   {node.integer("axis")});
}

stw_reduce scatter_reduction(const NodeImport& node) {
  constexpr stw_reduce kReductions[] = {STW_REDUCE_NONE, STW_REDUCE_SUM, STW_REDUCE_PROD,
                                        STW_REDUCE_MIN, STW_REDUCE_MAX};
  return kReductions[node.choice("reduction", {"none", "add", "mul", "min", "max"})];
}

ValueId scatter_elements(NodeImport& node) {
  const bool plain = covers_data(node) && node.type(2).shape == node.type(1).shape;
  return node.emit(plain ? "scatter_along_axis" : "scatter_within", {node[0], node[1], node[2]},
                   {node.integer("axis"), scatter_reduction(node)});
}

ValueId scatter_nd(NodeImport& node) {
  return node.emit("scatter_nd", {node[0], node[1], node[2]}, {scatter_reduction(node)});
}

// An input that has a number for each place along an axis of the first input.
ValueId for_each_along(NodeImport& node, size_t input, int64_t axis) {
  return node.emit("along_axis", {node.builder.cast(node[input], STW_I64), node[0]}, {axis});
}

ValueId tensor_scatter(NodeImport& node) {
  const int64_t axis = node.integer("axis", -2);
  ValueId places = positions_along(node.builder, node[1], axis);
  if (node[2] != kAbsent) places = node.emit("add", {places, for_each_along(node, 2, 0)});
  const bool circular = node.choice("mode", {"linear", "circular"}) == 1;
  return node.emit("scatter_along_axis", {node[0], places, node[1]},
                   {axis, STW_REDUCE_NONE, circular ? STW_INDEX_WRAP : STW_INDEX_RAISE});
}

ValueId reverse_sequence(NodeImport& node) {
  const int64_t time = node.integer("time_axis", 0);
  const ValueId lengths = for_each_along(node, 1, node.integer("batch_axis", 1));
  const ValueId steps = positions_along(node.builder, node[0], time);
  const ValueId lasts = node.emit("subtract", {lengths, node.builder.integer(1)});
  const ValueId sources = node.emit(
      "where", {node.emit("less", {steps, lengths}), node.emit("subtract", {lasts, steps}), steps});
  return node.emit("take_along_axis", {node[0], sources}, {time});
}

ValueId compress(NodeImport& node) {
  const ValueId data = node.has("axis") ? node[0] : node.emit("reshape", {node[0]}, {Shape{-1}});
  const ValueId places =
      node.emit("squeeze", {node.emit("nonzero", {node[1]}), node.builder.integer(1)});
  return node.emit("take", {data, places}, {node.integer("axis")});
}

ValueId nonzero(NodeImport& node) {
  return node.emit("transpose", {node.emit("nonzero", {node[0]})}, {Axes()});
}

ValueId one_hot(NodeImport& node) {
  Builder& builder = node.builder;
  const int64_t axis = node.integer("axis", -1);
  const ValueId depth = node.emit("reshape", {builder.cast(node[1], STW_I64)}, {Shape()});
  const ValueId ids =
      node.emit("unsqueeze", {builder.cast(node[0], STW_I64), builder.integer(axis)});
  // The classes get an axis of size 1 for each that follows theirs.
  const ValueId later = node.emit("slice", {axes_from(builder, ids, axis)}, {0, 1, INT64_MAX, 1});
  const ValueId count = node.emit("add", {size_along(builder, later, 0), builder.integer(1)});
  const ValueId classes = node.emit(
      "unsqueeze", {positions(builder, depth),
                    node.emit("range_of", {builder.integer(1), count, builder.integer(1)})});
  const ValueId from_end = node.emit("subtract", {classes, depth});
  const ValueId hot = node.emit(
      "logical_or", {node.emit("equal", {ids, classes}), node.emit("equal", {ids, from_end})});
  const ValueId off = node.emit("split", {node[2]}, {0, Shape{1, 1}}, 2);
  return node.emit("where", {hot, off + 1, off});
}

constexpr Definition kIndexingRules[] = {
    {"Compress input condition axis:int", compress},
    {"Gather data indices axis:int", gather},
    {"GatherElements data indices axis:int", gather_elements},
    {"GatherND data indices batch_dims:int", gather_nd},
    {"NonZero x", nonzero},
    {"OneHot indices #depth values axis:int", one_hot},
    {"ReverseSequence input sequence_lens batch_axis:int time_axis:int", reverse_sequence},
    {"Scatter data indices updates axis:int", scatter_elements},
    {"ScatterElements data indices updates axis:int reduction:string", scatter_elements},
    {"ScatterND data indices updates reduction:string", scatter_nd},
    {"TensorScatter past_cache update write_indices? axis:int mode:string", tensor_scatter},
};

}  // namespace

std::span<const Definition> indexing_rules() { return kIndexingRules; }

}  // namespace stw::onnx
