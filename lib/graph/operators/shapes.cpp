// Shapes as tensors, and views whose sizes or axes are tensors.

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

Tensor shape_of(Context& context, const Tensor& data, int64_t start, int64_t stop) {
  const Shape sizes = sizes_between(data.shape(), start, stop);
  return ops::upload(context, STW_I64, {sizes.ndim()}, sizes.data());
}

Type shape_of_type(const KnownOperands& in, size_t /*output*/) {
  const Type data = in[0];
  if (!data.shape) return {STW_I64, Shape{kUnknownSize}};
  return {STW_I64,
          Shape{sizes_between(*data.shape, in.integer("start"), in.integer("stop")).ndim()}};
}

// The formulas of a list of sizes, which are empty if only its length is known.
std::optional<std::vector<SizeFormula>> listed_sizes(const KnownOperands& in, size_t input) {
  if (auto formulas = in.builder.formulas(in.value(input))) return formulas;
  const int64_t length = in[input].ndim() == 1 ? in[input].size(0) : kUnknownSize;
  if (length < 0 || length > STW_MAX_NDIM) return {};
  return std::vector<SizeFormula>(length);
}

// With `copy_zeros`, a size of 0 stands for the data's size along that axis.
Tensor reshape_to(Context& context, const Tensor& data, const Tensor& sizes, bool copy_zeros) {
  Shape shape = Shape::of(HostIntegers(sizes));
  for (int64_t axis = 0; copy_zeros && axis < shape.ndim(); ++axis) {
    if (shape[axis] == 0) shape[axis] = data.shape()[resolve_axis(axis, data.shape(), "shape")];
  }
  return ops::as_shape(context, data, shape);
}

Type reshape_to_type(const KnownOperands& in, size_t /*output*/) {
  const Type data = in[0];
  const auto formulas = listed_sizes(in, 1);
  if (!formulas) return {data.dtype};
  Shape shape;
  bool exact = true;  // whether each -1 in `shape` is one that the list holds
  for (const SizeFormula& formula : *formulas) {
    int64_t size = as_size(formula);
    const int64_t copied = data.size(shape.ndim());
    // A named size may be 0 too.
    if (in.integer("copy_zeros") != 0 && (size == 0 || NamedSize::is_one(size)))
      size = size == 0 || size == copied ? copied : kUnknownSize;
    exact &= size != kUnknownSize || formula == number_formula(-1);
    shape.push_back(size);
  }
  return {data.dtype, exact ? reshaped_sizes(data, shape) : shape};
}

// Broadcasts both ways: a size of 1 in the list keeps the data's.
Tensor expand_to(Context& context, const Tensor& data, const Tensor& sizes) {
  const Shape shape = broadcast(data.shape(), Shape::of(HostIntegers(sizes)));
  return shape == data.shape() ? data : ops::expand(context, data, shape);
}

Type expand_to_type(const KnownOperands& in, size_t /*output*/) {
  const Type data = in[0];
  const auto formulas = listed_sizes(in, 1);
  if (!formulas || !data.shape) return {data.dtype};
  Shape shape;
  for (const SizeFormula& formula : *formulas) shape.push_back(as_size(formula));
  return {data.dtype, broadcast_sizes(*data.shape, shape)};
}

// With no `axes`, every axis of size 1 goes. Sizes that are not known are taken to fit.
Shape squeezed(const Shape& shape, std::span<const int64_t> axes) {
  const Shape named = named_axes(axes, shape);
  Shape out;
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    if (named[axis] != 0 && shape[axis] != 1 && shape[axis] >= 0)
      fail(STW_ERROR_SHAPE, "axes", "axis ", axis, " of shape ", shape, " is not of extent 1");
    if (axes.empty() ? shape[axis] != 1 : named[axis] == 0) out.push_back(shape[axis]);
  }
  return out;
}

Shape unsqueezed(const Shape& shape, std::span<const int64_t> axes) {
  Shape out = Shape::filled(shape.ndim() + std::ssize(axes), 1);
  const Shape named = named_axes(axes, out);
  for (int64_t axis = 0, old = 0; axis < out.ndim(); ++axis) {
    if (named[axis] == 0) out[axis] = shape[old++];
  }
  return out;
}

Tensor squeeze(Context& context, const Tensor& data, const Tensor& axes) {
  if (!axes || axes.size() == 0) context.pin_sizes();
  return ops::reshape(context, data, squeezed(data.shape(), HostIntegers(axes)));
}

Type squeeze_type(const KnownOperands& in, size_t /*output*/) {
  const Type data = in[0];
  const auto axes = in.integers(1);
  if (!data.shape || !axes) return {data.dtype};
  if (axes->ndim() == 0 && std::ranges::any_of(*data.shape, NamedSize::is_one)) return {data.dtype};
  return {data.dtype, squeezed(*data.shape, *axes)};
}

Tensor unsqueeze(Context& context, const Tensor& data, const Tensor& axes) {
  return ops::reshape(context, data, unsqueezed(data.shape(), HostIntegers(axes)));
}

Type unsqueeze_type(const KnownOperands& in, size_t /*output*/) {
  const Type data = in[0];
  const auto axes = in.integers(1);
  if (!data.shape || !axes) return {data.dtype};
  return {data.dtype, unsqueezed(*data.shape, *axes)};
}

int64_t first_column_axis(int64_t axis, const Shape& shape) {
  return axis == shape.ndim() ? axis : resolve_axis(axis, shape);
}

// A matrix whose rows are the axes before `axis`.
Tensor flatten(Context& context, const Tensor& data, int64_t axis) {
  const Shape& shape = data.shape();
  axis = first_column_axis(axis, shape);
  return ops::reshape(context, data, {shape.count(0, axis), shape.count(axis, shape.ndim())});
}

Type flatten_type(const KnownOperands& in, size_t /*output*/) {
  const Type data = in[0];
  if (!data.shape) return {data.dtype, Shape{kUnknownSize, kUnknownSize}};
  const int64_t axis = first_column_axis(in.integer("axis"), *data.shape);
  const auto merged = [&](int64_t first, int64_t last) {
    return reshaped_sizes({0, data.shape->part(first, last)}, {-1})[0];
  };
  return {data.dtype, Shape{merged(0, axis), merged(axis, data.ndim())}};
}

// The order of axes that puts `axis` last but one, where a matmul has its rows.
Axes with_row_axis(const Shape& shape, int64_t axis) {
  axis = resolve_axis(axis, shape);
  Axes order;
  for (int64_t other = 0; other < shape.ndim(); ++other) {
    if (other != axis) order.push_back(other);
  }
  const int64_t batch_axes = std::max<int64_t>(order.ndim() - 1, 0);
  return order.part(0, batch_axes) + Axes{axis} + order.part(batch_axes, order.ndim());
}

Tensor as_row_axis(Context& context, const Tensor& data, int64_t axis) {
  return ops::transpose(context, data, with_row_axis(data.shape(), axis));
}

Type as_row_axis_type(const KnownOperands& in, size_t /*output*/) {
  const Type data = in[0];
  if (!data.shape) return data;
  Shape shape;
  for (const int64_t axis : with_row_axis(*data.shape, in.integer("axis")))
    shape.push_back(data.size(axis));
  return {data.dtype, shape};
}

// A list with an element for each place along an axis of `data`, in a shape that broadcasts to it.
// A single element stands for all places.
Tensor along_axis(Context& context, const Tensor& list, const Tensor& data, int64_t axis) {
  const Shape ones = Shape::filled(data.ndim(), 1);
  if (list.size() == 1) return ops::reshape(context, list, ones);
  axis = resolve_axis(axis, data.shape());
  ops::require_shape(list, {data.shape()[axis]}, "list");
  return ops::reshape(context, list, ones.with(axis, list.size()));
}

Type along_axis_type(const KnownOperands& in, size_t /*output*/) {
  if (!in[1].shape) return {in[0].dtype};
  const Shape ones = Shape::filled(in[1].ndim(), 1);
  if (in[0].ndim() == 0) return {in[0].dtype, ones};
  const int64_t length = in[0].ndim() == 1 ? in[0].size(0) : kUnknownSize;
  return {in[0].dtype, ones.with(resolve_axis(in.integer("axis"), ones), length)};
}

// Slices several axes: the first ones if `axes` is null, in steps of 1 if `steps` is. Backwards
// from before the first element, it starts at that element.
Tensor slice_by(Context& context, const Tensor& data, const Tensor& starts, const Tensor& stops,
                const Tensor& axes, const Tensor& steps) {
  const HostIntegers from(starts), to(stops), along(axes), by(steps);
  const size_t count = from.size();
  if (to.size() != count || (!along.empty() && along.size() != count) ||
      (!by.empty() && by.size() != count)) {
    fail(STW_ERROR_SHAPE, "starts", "starts, ends, axes and steps must be equally long");
  }
  named_axes(along, data.shape());
  Tensor out = data;
  for (size_t i = 0; i < count; ++i) {
    const int64_t axis =
        resolve_axis(along.empty() ? static_cast<int64_t>(i) : along[i], data.shape(), "axes");
    const int64_t step = by.empty() ? 1 : by[i];
    if (step != 1 && step != -1) context.pin_sizes();
    const int64_t start = step < 0 ? std::max(from[i], -data.shape()[axis]) : from[i];
    out = ops::slice(context, out, axis, start, to[i], step);
  }
  return out;
}

Type slice_by_type(const KnownOperands& in, size_t output) {
  Type data = in[0];
  auto axes = in.integers(3);
  if (axes && axes->ndim() == 0 && in[1].size(0) == 1) axes = Axes{0};
  if (!data.shape || !axes || axes->ndim() == 0) return rank_of_first(in, output);
  for (const int64_t axis : *axes) (*data.shape)[resolve_axis(axis, *data.shape)] = kUnknownSize;
  return data;
}

// A part for each output. With no list of sizes they are equal, but that the last may be smaller.
Runner bind_split_by(const Node& node, int64_t /*opset*/) {
  return [axis = Operands{node}.integer("axis")](Context& context, std::span<const Tensor> inputs,
                                                 std::span<Tensor> outputs) {
    const int64_t count = std::ssize(outputs);
    const HostIntegers given(inputs.size() > 1 ? inputs[1] : Tensor());
    Vector<int64_t> sizes(given.begin(), given.end());
    if (given.empty()) {
      context.pin_sizes();
      int64_t left = inputs[0].shape()[resolve_axis(axis, inputs[0].shape())];
      const int64_t each = (left + count - 1) / count;
      for (int64_t part = 0; part < count; ++part) left -= sizes.emplace_back(std::min(each, left));
    }
    if (std::ssize(sizes) != count)
      fail(STW_ERROR_SHAPE, "split", "the parts asked for are not the node's ", count, " outputs");
    std::ranges::move(ops::split(context, on_device(context, inputs[0]), axis, sizes),
                      outputs.begin());
  };
}

Type split_by_type(const KnownOperands& in, size_t /*output*/) {
  Type data = in[0];
  if (data.shape) (*data.shape)[resolve_axis(in.integer("axis"), *data.shape)] = kUnknownSize;
  return data;
}

Tensor range_of(Context& context, const Tensor& start, const Tensor& stop, const Tensor& step) {
  const double by = read_number(step, "delta");
  if (by != 1 || is_floating(start.dtype())) context.pin_sizes();
  if (start.dtype() != STW_I64) {
    return ops::range(context, start.dtype(), read_number(start, "start"),
                      read_number(stop, "limit"), by);
  }
  // From 0, since a double cannot hold every start.
  const int64_t first = read_index(start, "start");
  int64_t length = 0;
  if (__builtin_sub_overflow(read_index(stop, "limit"), first, &length))
    fail(STW_ERROR_ARGUMENT, "limit", "limit is further from start than i64 can hold");
  const Tensor steps = ops::range(context, STW_I64, 0, static_cast<double>(length), by);
  return first == 0 ? steps : ops::add_integer(context, steps, first);
}

Type range_of_type(const KnownOperands& in, size_t /*output*/) {
  const auto start = in.builder.formulas(in.value(0));
  const auto stop = in.builder.formulas(in.value(1));
  int64_t length = kUnknownSize;
  if (start && stop && start->size() == 1 && stop->size() == 1 &&
      in.builder.number(in.value(2)) == 1) {
    const bool from_zero = (*start)[0] == number_formula(0);
    length =
        as_size(from_zero ? (*stop)[0] : combined(SizeStep::kSubtract, (*stop)[0], (*start)[0]));
  }
  return {in[0].dtype, Shape{length}};
}

constexpr Parameter kShapeOf[] = {{"data", kTable}, {"start", kInteger}, {"stop", kInteger}, kOut};
constexpr Parameter kReshapeTo[] = {kData, {"shape", kHost}, {"copy_zeros", kInteger}, kOut};
constexpr Parameter kExpandTo[] = {kData, {"shape", kHost}, kOut};
constexpr Parameter kSqueeze[] = {kData, {"axes", kHost, kOptional}, kOut};
constexpr Parameter kFlatten[] = {kData, kAxis, kOut};
constexpr Parameter kAlongAxis[] = {{"list", kTensor}, {"data", kTable}, kAxis, kOut};
constexpr Parameter kSliceBy[] = {kData,
                                  {"starts", kHost},
                                  {"stops", kHost},
                                  {"axes", kHost, kOptional},
                                  {"steps", kHost, kOptional},
                                  kOut};
constexpr Parameter kRangeOf[] = {{"start", kHost}, {"stop", kHost}, {"step", kHost}, kOut};

constexpr GraphOperator kShapeOperators[] = {
    graph_operator<shape_of>("shape_of", kShapeOf, shape_of_type),
    graph_operator<reshape_to>("reshape_to", kReshapeTo, reshape_to_type, kView),
    graph_operator<expand_to>("expand_to", kExpandTo, expand_to_type, kView),
    graph_operator<squeeze>("squeeze", kSqueeze, squeeze_type, kView),
    graph_operator<unsqueeze>("unsqueeze", kSqueeze, unsqueeze_type, kView),
    graph_operator<flatten>("flatten", kFlatten, flatten_type, kView),
    graph_operator<as_row_axis>("as_row_axis", kFlatten, as_row_axis_type, kView),
    graph_operator<along_axis>("along_axis", kAlongAxis, along_axis_type, kView),
    graph_operator<slice_by>("slice_by", kSliceBy, slice_by_type, kView),
    graph_operator("split_by", bind_split_by, split_by_type, kView),
    graph_operator<range_of>("range_of", kRangeOf, range_of_type),
};

}  // namespace

std::span<const GraphOperator> shape_operators() { return kShapeOperators; }

}  // namespace stw::graph
