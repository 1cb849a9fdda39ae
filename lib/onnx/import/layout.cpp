// Operators that arrange elements anew. Most give views.

#include "onnx/import/importer.hpp"

namespace stw::onnx {
namespace {

using List = std::vector<int64_t>;

ValueId reshape(NodeImport& node) {
  const bool copy_zeros = node.integer("allowzero") == 0;
  const auto sizes = node.builder.integers(node[1]);
  if (sizes && !(copy_zeros && std::ranges::count(*sizes, 0) > 0))
    return node.emit("reshape", {node[0]}, {*sizes});
  return node.emit("reshape_to", {node[0], node[1]}, {copy_zeros});
}

ValueId expand(NodeImport& node) { return expanded(node.builder, node[0], node[1]); }

ValueId flatten(NodeImport& node) {
  return node.emit("flatten", {node[0]}, {node.integer("axis", 1)});
}

ValueId transpose(NodeImport& node) {
  const auto* order = find_attribute<List>(node.node.attributes, "perm");
  return node.emit("transpose", {node[0]}, {order ? *order : List()});
}

ValueId concat(NodeImport& node) {
  return node.builder.emit("concat", node.inputs, {node.integer("axis")});
}

ValueId split(NodeImport& node) {
  const size_t count = node.outputs.size();
  const int64_t axis = node.integer("axis");
  const auto sizes = node.builder.integers(node[1]);
  if (node.has("num_outputs") && node.integer("num_outputs") != static_cast<int64_t>(count))
    fail(STW_ERROR_SHAPE, "split", "the parts asked for are not the node's ", count, " outputs");
  if (sizes && sizes->size() == count)
    return node.give_all(node.emit("split", {node[0]}, {axis, *sizes}, count));
  Node parts = {&find_graph_operator("split_by"), {}, {node[0], node.builder.on_host(node[1])}};
  parts.attributes.set("axis", axis);
  return node.give_all(node.builder.emit(std::move(parts), count));
}

// A `slice` for each axis, if all bounds are constant and mean the same to that operator.
std::optional<ValueId> constant_slice(NodeImport& node) {
  Builder& builder = node.builder;
  const auto starts = builder.integers(node[1]), stops = builder.integers(node[2]);
  const auto axes = builder.integers(node[3]), steps = builder.integers(node[4]);
  const auto fits = [&](const std::optional<List>& list) {
    return list && (list->empty() || list->size() == starts->size());
  };
  if (!starts || !stops || stops->size() != starts->size() || !fits(axes) || !fits(steps))
    return {};
  ValueId out = node[0];
  for (size_t i = 0; i < starts->size(); ++i) {
    const int64_t axis = axes->empty() ? static_cast<int64_t>(i) : (*axes)[i];
    const int64_t step = steps->empty() ? 1 : (*steps)[i];
    const int64_t size = node.type(0).size(axis);
    int64_t start = (*starts)[i];
    // Backwards from before the first element, ONNX starts at that element, and Python gives
    // nothing.
    if (step < 0 && start < -1 && size < 0) return {};
    if (step < 0 && size >= 0) start = std::max(start, -size);
    const bool whole = start == 0 && step == 1 && (*stops)[i] >= (size < 0 ? INT64_MAX : size);
    if (!whole) out = node.emit("slice", {out}, {axis, start, (*stops)[i], step});
  }
  return out;
}

ValueId slice(NodeImport& node) {
  if (const auto out = constant_slice(node)) return *out;
  // Defaults are left out, so that patterns have one spelling to match.
  const auto unless = [&](size_t input, int64_t usual) {
    const bool is_usual = node.builder.integers(node[input]) == List{usual};
    return is_usual && node.type(1).size(0) == 1 ? kAbsent : node[input];
  };
  return node.emit("slice_by", {node[0], node[1], node[2], unless(3, 0), unless(4, 1)});
}

ValueId pad(NodeImport& node) {
  const ValueId value = node[2] != kAbsent ? node[2] : node.like(node[0], node.real("value", 0));
  return node.emit("pad", {node[0], node[1], value, node[3]},
                   {node.choice("mode", {"constant", "reflect", "edge", "wrap"})});
}

ValueId center_crop_pad(NodeImport& node) {
  Builder& builder = node.builder;
  ValueId sizes = shape_of(builder, node[0]);
  if (node[2] != kAbsent) sizes = node.emit("take", {sizes, node[2]}, {0});
  const ValueId change = node.emit("subtract", {builder.cast(node[1], STW_I64), sizes});
  const ValueId before = node.emit("truncated_divide", {change, builder.integer(2)});
  const ValueId widths =
      node.emit("concat", {before, node.emit("subtract", {change, before})}, {0});
  return node.emit("pad", {node[0], widths, node.like(node[0], 0), node[2]}, {PadMode::kConstant});
}

// The sizes of an image, and what DepthToSpace and SpaceToDepth do with them.
struct Blocks {
  explicit Blocks(NodeImport& node) : node(node), sizes(shape_of(node.builder, node[0])) {
    ops::require_among(node.integer("blocksize"), 1, 1 << 20, "blocksize");
    side = node.builder.list(List{node.integer("blocksize")});
    area = node.emit("multiply", {side, side});
  }

  ValueId size(int64_t axis) const { return node.emit("slice", {sizes}, {0, axis, axis + 1, 1}); }
  ValueId times(int64_t axis, ValueId by) const { return node.emit("multiply", {size(axis), by}); }
  ValueId over(int64_t axis, ValueId by) const {
    return node.emit("truncated_divide", {size(axis), by});
  }

  ValueId shuffled(Values split, const Axes& order, Values merged) const {
    const ValueId parts =
        node.emit("reshape_to", {node[0], node.emit("concat", split, {0})}, {false});
    const ValueId moved = node.emit("transpose", {parts}, {order});
    return node.emit("reshape_to", {moved, node.emit("concat", merged, {0})}, {false});
  }

  NodeImport& node;
  ValueId sizes, side = kAbsent, area = kAbsent;
};

ValueId depth_to_space(NodeImport& node) {
  const Blocks in(node);
  const ValueId batch = in.size(0), depth = in.over(1, in.area), rows = in.size(2);
  const ValueId columns = in.size(3);
  const Values out = {batch, depth, in.times(2, in.side), in.times(3, in.side)};
  return node.choice("mode", {"DCR", "CRD"}) == 0
             ? in.shuffled({batch, in.side, in.side, depth, rows, columns}, {0, 3, 4, 1, 5, 2}, out)
             : in.shuffled({batch, depth, in.side, in.side, rows, columns}, {0, 1, 4, 2, 5, 3},
                           out);
}

ValueId space_to_depth(NodeImport& node) {
  const Blocks in(node);
  const ValueId rows = in.over(2, in.side), columns = in.over(3, in.side);
  return in.shuffled({in.size(0), in.size(1), rows, in.side, columns, in.side}, {0, 3, 5, 1, 2, 4},
                     {in.size(0), in.times(1, in.area), rows, columns});
}

constexpr Definition kLayoutRules[] = {
    {"CenterCropPad input #shape #axes?", center_crop_pad},
    {"Concat inputs* axis:int!", concat},
    {"DepthToSpace input blocksize:int! mode:string", depth_to_space},
    {"Expand input #shape", expand},
    {"Flatten input axis:int", flatten},
    {"Pad data #pads constant_value? #axes? mode:string value:float", pad},
    {"Reshape data #shape allowzero:int", reshape},
    {"Slice data #starts #ends #axes? #steps?", slice},
    {"SpaceToDepth input blocksize:int!", space_to_depth},
    {.signature = "Split input #split? axis:int num_outputs:int", .rule = split, .outputs = -1},
    {"Squeeze data #axes?", same_call, "squeeze"},
    {"Tile input #repeats", same_call, "tile"},
    {"Transpose data perm:ints", transpose},
    {"Unsqueeze data #axes", same_call, "unsqueeze"},
};

}  // namespace

std::span<const Definition> layout_rules() { return kLayoutRules; }

}  // namespace stw::onnx
