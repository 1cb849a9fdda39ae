#include <numeric>

#include "ops/view_gradient.hpp"

namespace stw::ops {
namespace {

Shape infer_dim(Shape shape, const Tensor& data) {
  const int64_t* free = std::ranges::find(shape, -1);
  const int64_t axis = free - shape.begin();
  const int64_t known = checked_count(free == shape.end() ? shape : shape.with(axis, 1));
  if (free == shape.end() ? known != data.size() : known == 0 || data.size() % known != 0) {
    fail(STW_ERROR_SHAPE, "shape", "shape ", shape, " does not fit the ", data.size(),
         " elements of shape ", data.shape());
  }
  return free == shape.end() ? shape : shape.with(axis, data.size() / known);
}

// The strides that give `data` this shape without a copy, if there are any. It matches groups of
// old axes with groups of new ones that hold as many elements.
std::optional<Strides> strides_of_view(const Tensor& data, const Shape& shape) {
  Strides strides = contiguous_strides(shape);
  for (int64_t old_end = data.ndim(), end = shape.ndim(); !data.is_contiguous() && end > 0;) {
    int64_t old_begin = old_end;
    int64_t begin = end - 1;
    while (data.shape().count(old_begin, old_end) != shape.count(begin, end)) {
      data.shape().count(old_begin, old_end) < shape.count(begin, end) ? --old_begin : --begin;
    }
    const std::optional<int64_t> stride = merged_stride(data, old_begin, old_end);
    if (!stride) return std::nullopt;
    for (int64_t axis = begin; axis < end; ++axis) {
      strides[axis] = *stride * shape.count(axis + 1, end);
    }
    old_end = old_begin;
    end = begin;
  }
  return strides;
}

Tensor view_of(const Tensor& data, const Span& span) {
  const int64_t stride = data.strides()[span.axis];
  const int64_t step = span.count > 1 ? span.step : 1;
  return data.with_layout(data.shape().with(span.axis, span.count),
                          data.strides().with(span.axis, stride * step), span.start * stride);
}

// Splits recursively in halves. The gradient of each slice is as large as the tensor it was taken
// from, so slicing every part from the whole would cost parts times the whole.
void split_in_halves(Context& context, const Tensor& data, int64_t axis,
                     std::span<const int64_t> sizes, Vector<Tensor>& parts) {
  if (sizes.size() == 1) return parts.push_back(data);
  const auto front = sizes.first(sizes.size() / 2);
  const int64_t middle = std::reduce(front.begin(), front.end());
  split_in_halves(context, cut(context, data, {axis, 0, middle, 1}), axis, front, parts);
  split_in_halves(context, cut(context, data, {axis, middle, data.shape()[axis] - middle, 1}), axis,
                  sizes.subspan(front.size()), parts);
}

}  // namespace

Tensor cut(Context& context, const Tensor& data, const Span& span) {
  Tensor out = view_of(data, span);
  if (wants_gradient(context, data)) {
    record_view(
        out, data, [span](Backward& back) { give_sliced(back, span); },
        [span](Backward& back, const RowGradient& term) { pass_sliced(back, term, span); });
  }
  return out;
}

Tensor pad_with_zeros(Context& context, const Tensor& part, const Shape& shape, const Span& span) {
  Tensor out = full(context, part.dtype(), shape, 0);
  copy_elements(context, part, view_of(out, span));
  if (wants_gradient(context, part)) {
    record(out, {part},
           [span](Backward& back) { back.give(0, cut(back.context, back.incoming, span)); });
  }
  return out;
}

Tensor reshape(Context& context, const Tensor& data, const Shape& shape) {
  const Shape full_shape = infer_dim(shape, data);
  const std::optional<Strides> strides = strides_of_view(data, full_shape);
  Tensor out =
      strides ? data.with_layout(full_shape, *strides)
              : contiguous(context, data).with_layout(full_shape, contiguous_strides(full_shape));
  if (wants_gradient(context, data)) {
    record_view(
        out, data,
        [](Backward& back) {
          back.give(0, as_shape(back.context, back.incoming, back.input_shape(0)));
        },
        pass_reshaped);
  }
  return out;
}

Tensor as_shape(Context& context, const Tensor& data, const Shape& shape) {
  return data.shape() == shape ? data : reshape(context, data, shape);
}

Tensor transpose(Context& context, const Tensor& data, const Axes& axes) {
  const int64_t ndim = data.ndim();
  Shape shape;
  Strides strides;
  Axes inverse = Axes::filled(ndim, -1);
  for (int64_t i = 0; i < ndim && (axes.ndim() == 0 || axes.ndim() == ndim); ++i) {
    const int64_t axis =
        axes.ndim() == 0 ? ndim - 1 - i : resolve_axis(axes[i], data.shape(), "axes");
    inverse[axis] = i;
    shape.push_back(data.shape()[axis]);
    strides.push_back(data.strides()[axis]);
  }
  if (axes.ndim() > ndim || std::ranges::count(inverse, -1) > 0) {
    fail(STW_ERROR_SHAPE, "axes", "axes ", axes, " must name each axis of shape ", data.shape(),
         " once");
  }
  Tensor out = data.with_layout(shape, strides);
  if (wants_gradient(context, data)) {
    record_view(
        out, data,
        [inverse](Backward& back) {
          back.give(0, transpose(back.context, back.incoming, inverse));
        },
        [inverse](Backward& back, const RowGradient& term) {
          pass_transposed(back, term, inverse);
        });
  }
  return out;
}

Tensor swap_axes(Context& context, const Tensor& data, int64_t a, int64_t b) {
  if (a == b) return data;
  Axes axes;
  while (axes.ndim() < data.ndim()) axes.push_back(axes.ndim());
  std::swap(axes[a], axes[b]);
  return transpose(context, data, axes);
}

Tensor slice(Context& context, const Tensor& data, int64_t axis, int64_t start, int64_t stop,
             int64_t step) {
  axis = resolve_axis(axis, data.shape());
  if (axis != 0 && data.is_encoded())
    return slice(context, dequantize_rows(context, data), axis, start, stop, step);
  if (step == 0) fail(STW_ERROR_ARGUMENT, "step", "step must not be 0");
  const int64_t dim = data.shape()[axis];
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto bound = [&](int64_t place) {
    return std::clamp(place < 0 ? place + dim : place, lowest, dim + lowest);
  };
  const int64_t distance = bound(stop) - bound(start);
  const bool empty = distance == 0 || (distance > 0) != (step > 0);
  const int64_t count = empty ? 0 : (distance - (step > 0 ? 1 : -1)) / step + 1;
  return with_encoding(cut(context, data.stored(), {axis, bound(start), count, step}),
                       data.encoding());
}

Tensor broadcast_to(Context& context, const Tensor& data, const Shape& shape,
                    const char* argument) {
  Tensor out = data.with_layout(shape, broadcast_strides(data, shape, argument));
  if (wants_gradient(context, data)) {
    record_view(
        out, data, [](Backward& back) { give_summed(back, 0, back.incoming); }, pass_broadcast);
  }
  return out;
}

Tensor expand(Context& context, const Tensor& data, const Shape& shape) {
  checked_count(shape);
  return broadcast_to(context, data, shape, "data");
}

Tensor concat(Context& context, std::span<const Tensor> parts, int64_t axis) {
  if (parts.empty()) fail(STW_ERROR_ARGUMENT, "parts", "parts must hold at least one tensor");
  axis = resolve_axis(axis, parts[0].shape());
  Shape shape = parts[0].shape().with(axis, 0);
  Vector<Span> spans;
  for (const Tensor& part : parts) {
    require_type(part, parts[0].dtype(), "parts");
    require_ndim(part, shape.ndim(), "parts");
    const int64_t dim = part.shape()[axis];
    require_shape(part, shape.with(axis, dim), "parts");
    spans.push_back({axis, shape[axis], dim, 1});
    shape[axis] += dim;
    checked_count(shape);
  }
  Tensor out = context.allocate(parts[0].dtype(), shape);
  for (size_t i = 0; i < parts.size(); ++i)
    copy_elements(context, parts[i], view_of(out, spans[i]));
  if (context.recording && std::ranges::any_of(parts, &Tensor::requires_grad)) {
    record(out, parts, [spans = std::move(spans)](Backward& back) {
      for (size_t i = 0; i < spans.size(); ++i) {
        if (back.wants(i)) back.give(i, cut(back.context, back.incoming, spans[i]));
      }
    });
  }
  return out;
}

Tensor stack(Context& context, std::span<const Tensor> parts, int64_t axis) {
  if (parts.empty()) fail(STW_ERROR_ARGUMENT, "parts", "parts must hold at least one tensor");
  const Shape& shape = parts[0].shape();
  axis = resolve_axis(axis, shape + Shape{std::ssize(parts)});
  const Shape raised = shape.part(0, axis) + Shape{1} + shape.part(axis, shape.ndim());
  Vector<Tensor> layers;
  layers.reserve(parts.size());
  for (const Tensor& part : parts) {
    require_shape(part, shape, "parts");
    layers.push_back(reshape(context, part, raised));
  }
  return concat(context, layers, axis);
}

Vector<Tensor> split(Context& context, const Tensor& data, int64_t axis,
                     std::span<const int64_t> sizes) {
  axis = resolve_axis(axis, data.shape());
  int64_t left = data.shape()[axis];
  for (size_t i = 0; i < sizes.size(); left -= sizes[i++]) {
    if (sizes[i] < 0 || sizes[i] > left) {
      fail(STW_ERROR_SHAPE, "sizes", "sizes[", i, "] is ", sizes[i], ", outside the [0, ", left,
           "] that are left of axis ", axis, " of shape ", data.shape());
    }
  }
  if (left > 0) {
    fail(STW_ERROR_SHAPE, "sizes", "sizes leave out ", left, " of axis ", axis, " of shape ",
         data.shape());
  }
  Vector<Tensor> parts;
  parts.reserve(sizes.size());
  if (sizes.size() == 1) parts.push_back(cut(context, data, {axis, 0, sizes[0], 1}));
  if (sizes.size() > 1) split_in_halves(context, data, axis, sizes, parts);
  return parts;
}

Tensor detach(Context& /*context*/, const Tensor& data) { return data.detached(); }

}  // namespace stw::ops
