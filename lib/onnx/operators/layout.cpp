// Operators that arrange elements anew. Most give views.

#include "onnx/operators/definition.hpp"
#include "onnx/operators/shapes.hpp"

namespace stw::graph::onnx {
namespace {

Tensor in_shape(const Call& call, const Shape& shape) {
  return ops::as_shape(call.context, call[0], shape);
}

Tensor reshape(const Call& call) {
  const Shape wanted = call.integers(1).shape();
  return in_shape(call,
                  call.integer("allowzero") ? wanted : with_zeros_copied(wanted, call[0].shape()));
}

Tensor flatten(const Call& call) {
  const Shape& shape = call[0].shape();
  const int64_t axis = flatten_axis(call.bound.attributes, shape);
  return in_shape(call, {shape.count(0, axis), shape.count(axis, shape.ndim())});
}

Tensor squeeze(const Call& call) {
  return in_shape(call, squeezed(call[0].shape(), call.integers(1)));
}

Tensor unsqueeze(const Call& call) {
  return in_shape(call, unsqueezed(call[0].shape(), call.integers(1)));
}

Tensor transpose(const Call& call) {
  Axes axes;
  if (const auto* order = find_attribute<std::vector<int64_t>>(call.bound.attributes, "perm")) {
    for (const int64_t axis : *order) axes.push_back(axis);
  }
  return ops::transpose(call.context, call[0], axes);
}

Tensor expand(const Call& call) {
  const Shape shape = broadcast(call[0].shape(), call.integers(1).shape());
  return shape == call[0].shape() ? call[0] : ops::expand(call.context, call[0], shape);
}

Tensor concat(const Call& call) {
  return ops::concat(call.context, call.inputs, call.integer("axis"));
}

Tensor split(const Call& call) {
  const int64_t axis = call.axis(call[0], 0);
  const int64_t count = std::ssize(call.outputs);
  const Integers given = call.integers(1);
  Vector<int64_t> sizes(given.begin(), given.end());
  if (given.empty()) {
    int64_t left = call[0].shape()[axis];
    const int64_t each = (left + count - 1) / count;
    for (int64_t part = 0; part < count; ++part) left -= sizes.emplace_back(std::min(each, left));
  }
  if (std::ssize(sizes) != count || call.integer("num_outputs", count) != count) {
    fail(STW_ERROR_SHAPE, "split", "the parts asked for are not the node's ", count, " outputs");
  }
  std::ranges::move(ops::split(call.context, call[0], axis, sizes), call.outputs.begin());
  return call.outputs[0];
}

Tensor slice(const Call& call) {
  const Cuts cuts = {call.integers(1), call.integers(2), call.integers(3), call.integers(4)};
  const Shape& shape = call[0].shape();
  Tensor out = call[0];
  for (size_t place = 0, count = cuts.count(shape); place < count; ++place) {
    const auto [axis, start, stop, step] = cuts.at(place, shape);
    const bool whole = start == 0 && stop >= shape[axis] && step == 1;
    if (!whole) out = ops::slice(call.context, out, axis, start, stop, step);
  }
  return out;
}

Tensor tile(const Call& call) {
  const Integers repeats = call.integers(1);
  if (std::ssize(repeats) != call[0].ndim()) {
    fail(STW_ERROR_SHAPE, "repeats", "repeats has ", repeats.size(), " entries, for shape ",
         call[0].shape());
  }
  Tensor out = call[0];
  for (int64_t axis = 0; axis < out.ndim(); ++axis) {
    if (repeats[axis] == 1) continue;
    const Shape shape = out.shape();
    const Shape halves = {shape.count(0, axis), 1, shape.count(axis, shape.ndim())};
    const Tensor copies = ops::expand(call.context, ops::reshape(call.context, out, halves),
                                      halves.with(1, repeats[axis]));
    out = ops::reshape(call.context, copies,
                       shape.with(axis, checked_count({shape[axis], repeats[axis]})));
  }
  return out;
}

enum PadMode : int64_t { kConstant, kReflect, kEdge, kWrap };

// For each place in a padded axis, the place that it copies.
Tensor padding_sources(const Call& call, PadMode mode, int64_t before, int64_t dim, int64_t total) {
  if (dim == 0) fail(STW_ERROR_SHAPE, "pads", "an empty axis can be padded only with a constant");
  const Tensor sources = Tensor::allocate(nullptr, STW_I64, {total});
  const int64_t period = mode == kWrap ? dim : std::max<int64_t>(2 * dim - 2, 1);
  for (int64_t place = 0; place < total; ++place) {
    const int64_t phase = ((place - before) % period + period) % period;
    sources.data<int64_t>()[place] = mode == kEdge ? std::clamp<int64_t>(place - before, 0, dim - 1)
                                     : phase < dim ? phase
                                                   : period - phase;
  }
  return call.placed(sources);
}

// Negative amounts crop.
Tensor pad_axis(const Call& call, Tensor data, int64_t axis, int64_t before, int64_t after,
                PadMode mode, const Tensor& value) {
  Context& context = call.context;
  const int64_t dim = data.shape()[axis];
  constexpr int64_t kMax = int64_t{1} << 56;
  ops::require_among(before, -dim, kMax, "pads");
  ops::require_among(after, -dim - std::min<int64_t>(before, 0), kMax, "pads");
  if (before < 0 || after < 0) {
    data = ops::slice(context, data, axis, std::max<int64_t>(-before, 0),
                      dim + std::min<int64_t>(after, 0), 1);
  }
  if (before <= 0 && after <= 0) return data;
  const int64_t total = dim + before + after;
  before = std::max<int64_t>(before, 0);
  if (mode != kConstant) {
    return ops::take(context, data, padding_sources(call, mode, before, data.shape()[axis], total),
                     axis);
  }
  const auto margin = [&](int64_t width) {
    return ops::expand(context, value, data.shape().with(axis, width));
  };
  const Tensor parts[] = {margin(before), data, margin(std::max<int64_t>(after, 0))};
  return ops::concat(context, parts, axis);
}

// The axes that are given, or else all.
Axes chosen_axes(std::span<const int64_t> given, const Shape& shape) {
  named_axes(given, shape);
  Axes axes;
  for (const int64_t axis : given) axes.push_back(resolve_axis(axis, shape));
  while (given.empty() && axes.ndim() < shape.ndim()) axes.push_back(axes.ndim());
  return axes;
}

void require_entries(const Integers& list, int64_t count, const char* argument) {
  if (std::ssize(list) == count) return;
  fail(STW_ERROR_SHAPE, argument, argument, " has ", list.size(), " entries, and must have ",
       count);
}

Tensor pad(const Call& call) {
  const auto mode =
      static_cast<PadMode>(call.choice("mode", {"constant", "reflect", "edge", "wrap"}));
  const Integers pads = call.integers(1);
  const Axes axes = chosen_axes(call.integers(3), call[0].shape());
  require_entries(pads, 2 * axes.ndim(), "pads");
  const Tensor value = call[2] ? ops::as_shape(call.context, call[2], {})
                               : call.like(call[0], call.real("value", 0));
  Tensor out = call[0];
  for (int64_t i = 0; i < axes.ndim(); ++i) {
    out = pad_axis(call, out, axes[i], pads[i], pads[axes.ndim() + i], mode, value);
  }
  return out;
}

Tensor center_crop_pad(const Call& call) {
  const Integers dims = call.integers(1);
  const Axes axes = chosen_axes(call.integers(2), call[0].shape());
  require_entries(dims, axes.ndim(), "shape");
  Tensor out = call[0];
  for (int64_t i = 0; i < axes.ndim(); ++i) {
    const int64_t change = checked_count({dims[i]}) - out.shape()[axes[i]];
    out =
        pad_axis(call, out, axes[i], change / 2, change - change / 2, kConstant, call.like(out, 0));
  }
  return out;
}

Tensor shuffled(const Call& call, const Shape& blocks, const Axes& order, const Shape& shape) {
  return ops::reshape(call.context, ops::transpose(call.context, in_shape(call, blocks), order),
                      shape);
}

int64_t block_size(const Call& call) {
  ops::require_ndim(call[0], 4, "input");
  ops::require_among(call.integer("blocksize"), 1, 1 << 20, "blocksize");
  const int64_t block = call.integer("blocksize");
  checked_count(call[0].shape() + Shape{block, block});
  return block;
}

Tensor depth_to_space(const Call& call) {
  const int64_t block = block_size(call);
  const Shape& in = call[0].shape();
  const int64_t depth = in[1] / (block * block);
  const Shape out = {in[0], depth, in[2] * block, in[3] * block};
  return call.choice("mode", {"DCR", "CRD"}) == 0
             ? shuffled(call, {in[0], block, block, depth, in[2], in[3]}, {0, 3, 4, 1, 5, 2}, out)
             : shuffled(call, {in[0], depth, block, block, in[2], in[3]}, {0, 1, 4, 2, 5, 3}, out);
}

Tensor space_to_depth(const Call& call) {
  const int64_t block = block_size(call);
  const Shape& in = call[0].shape();
  return shuffled(call, {in[0], in[1], in[2] / block, block, in[3] / block, block},
                  {0, 3, 5, 1, 2, 4}, {in[0], in[1] * block * block, in[2] / block, in[3] / block});
}

constexpr Kind kMoves = Kind::kMovement;

constexpr Definition kLayoutOperators[] = {
    {"CenterCropPad input #shape #axes?", center_crop_pad},
    {"Concat inputs* axis:int!", concat, kMoves},
    {"DepthToSpace input blocksize:int! mode:string", depth_to_space},
    {"Expand input #shape", expand, kMoves},
    {"Flatten input axis:int", flatten, kMoves},
    {"Pad data #pads constant_value? #axes? mode:string value:float", pad},
    {"Reshape data #shape allowzero:int", reshape, kMoves},
    {"Slice data #starts #ends #axes? #steps?", slice, kMoves},
    {"SpaceToDepth input blocksize:int!", space_to_depth},
    {"Split input #split? axis:int num_outputs:int", split, Kind::kOther, -1},
    {"Squeeze data #axes?", squeeze, kMoves},
    {"Tile input #repeats", tile},
    {"Transpose data perm:ints", transpose, kMoves},
    {"Unsqueeze data #axes", unsqueeze, kMoves},
};

}  // namespace

std::span<const Definition> layout_operators() { return kLayoutOperators; }

}  // namespace stw::graph::onnx
