#include "onnx/operators/shapes.hpp"

namespace stw::graph::onnx {

std::pair<int64_t, int64_t> listed_axes(const Attributes& attributes, int64_t ndim) {
  const auto bound = [&](const char* name, int64_t otherwise) {
    const int64_t axis = integer_of(attributes, name, otherwise);
    return std::clamp<int64_t>(axis < 0 ? axis + ndim : axis, 0, ndim);
  };
  const int64_t first = bound("start", 0);
  return {first, std::max(first, bound("end", ndim))};
}

Shape squeezed(const Shape& shape, std::span<const int64_t> axes) {
  const Shape named = named_axes(axes, shape);
  Shape out;
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    if (named[axis] && shape[axis] != 1 && shape[axis] != -1) {
      fail(STW_ERROR_SHAPE, "axes", "axis ", axis, " of shape ", shape, " is not of extent 1");
    }
    if (axes.empty() ? shape[axis] != 1 : !named[axis]) out.push_back(shape[axis]);
  }
  return out;
}

Shape unsqueezed(const Shape& shape, std::span<const int64_t> axes) {
  Shape out = Shape::filled(shape.ndim() + std::ssize(axes), 1);
  const Shape named = named_axes(axes, out);
  for (int64_t axis = 0, old = 0; axis < out.ndim(); ++axis) {
    if (!named[axis]) out[axis] = shape[old++];
  }
  return out;
}

Shape reduced(const Shape& shape, std::span<const int64_t> axes, bool keep_axes) {
  const Shape named = named_axes(axes, shape);
  Shape out;
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    const bool stays = !axes.empty() && !named[axis];
    if (stays || keep_axes) out.push_back(stays ? shape[axis] : 1);
  }
  return out;
}

Shape with_zeros_copied(Shape wanted, const Shape& shape) {
  for (int64_t axis = 0; axis < wanted.ndim(); ++axis) {
    if (wanted[axis] == 0) wanted[axis] = shape[resolve_axis(axis, shape, "shape")];
  }
  return wanted;
}

int64_t flatten_axis(const Attributes& attributes, const Shape& shape) {
  const int64_t axis = integer_of(attributes, "axis", 1);
  return axis == shape.ndim() ? axis : resolve_axis(axis, shape);
}

size_t Cuts::count(const Shape& shape) const {
  const size_t count = starts.size();
  if (ends.size() != count || (!axes.empty() && axes.size() != count) ||
      (!steps.empty() && steps.size() != count)) {
    fail(STW_ERROR_SHAPE, "starts", "starts, ends, axes and steps must be equally long");
  }
  named_axes(axes, shape);
  return count;
}

Cut Cuts::at(size_t place, const Shape& shape) const {
  const int64_t axis =
      resolve_axis(axes.empty() ? static_cast<int64_t>(place) : axes[place], shape, "axes");
  const int64_t step = steps.empty() ? 1 : steps[place];
  // Backwards from before the first element, ONNX starts at that element, and Python gives nothing.
  const bool clamps = step < 0 && shape[axis] >= 0;
  return {axis, clamps ? std::max(starts[place], -shape[axis]) : starts[place], ends[place], step};
}

}  // namespace stw::graph::onnx
