// Sums, means and running sums.

#include "ops/internal.hpp"

namespace stw::ops {
namespace {

Tensor total(Context& context, const Tensor& data, const Axes& axes, bool keep_axes, bool average) {
  const Shape& shape = data.shape();
  Shape reduced = Shape::filled(shape.ndim(), axes.ndim() == 0);
  for (const int64_t axis : axes) {
    if (std::exchange(reduced[resolve_axis(axis, shape, "axes")], 1) != 0) {
      fail(STW_ERROR_SHAPE, "axes", "axes ", axes, " name an axis twice");
    }
  }
  // The kernel sums one middle axis, so the reduced axes move up to the last of them.
  Shape kept_shape, out_shape, moved_shape, summed_shape;
  Strides moved_strides, summed_strides;
  int64_t end = shape.ndim();
  while (end > 0 && !reduced[end - 1]) --end;
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    kept_shape.push_back(reduced[axis] ? 1 : shape[axis]);
    if (keep_axes || !reduced[axis]) out_shape.push_back(kept_shape.back());
    if (axis >= end) continue;
    (reduced[axis] ? summed_shape : moved_shape).push_back(shape[axis]);
    (reduced[axis] ? summed_strides : moved_strides).push_back(data.strides()[axis]);
  }
  const Tensor moved = packed(
      context,
      data.with_layout(moved_shape + summed_shape + shape.part(end, shape.ndim()),
                       moved_strides + summed_strides + data.strides().part(end, shape.ndim())));
  const double divisor = average ? static_cast<double>(summed_shape.count()) : 1;
  Tensor out = context.allocate(sum_type(data.dtype()), out_shape);
  context.launch(stw_sum_args{data.dtype(), moved_shape.count(), summed_shape.count(),
                              shape.count(end, shape.ndim()), divisor, moved.data(), out.data()});
  if (wants_gradient(context, data)) {
    record(out, {data}, [kept_shape, divisor](Backward& back) {
      Context& context = back.context;
      Tensor share = as_shape(context, back.incoming, kept_shape);
      if (divisor > 1) {
        share = divide_by(context, share, scalar(context, STW_F64, divisor), share.dtype());
      }
      back.give(0, expand(context, share, back.input_shape(0)));
    });
  }
  return out;
}

}  // namespace

Tensor sum(Context& context, const Tensor& data, const Axes& axes,
           const ReductionOptions& options) {
  return total(context, data, axes, options.keep_axes != 0, false);
}

Tensor mean(Context& context, const Tensor& data, const Axes& axes,
            const ReductionOptions& options) {
  require_floating(data.dtype(), "data");
  return total(context, data, axes, options.keep_axes != 0, true);
}

Tensor sum_to(Context& context, const Tensor& data, const Shape& shape) {
  const int64_t added = data.ndim() - shape.ndim();
  Axes axes;
  for (int64_t axis = 0; axis < data.ndim(); ++axis) {
    if (data.shape()[axis] != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return as_shape(context, axes.ndim() == 0 ? data : sum(context, data, axes), shape);
}

Tensor cumsum(Context& context, const Tensor& data, int64_t axis, const CumsumOptions& options) {
  const Shape& shape = data.shape();
  axis = resolve_axis(axis, shape);
  Tensor out = context.allocate(sum_type(data.dtype()), shape);
  context.launch(stw_scan_args{data.dtype(), shape.count(0, axis), shape[axis],
                               shape.count(axis + 1, shape.ndim()), options.exclusive,
                               options.reverse, packed(context, data).data(), out.data()});
  if (wants_gradient(context, data)) {
    record(out, {data}, [axis, options](Backward& back) {
      back.give(0,
                cumsum(back.context, back.incoming, axis, {options.exclusive, !options.reverse}));
    });
  }
  return out;
}

}  // namespace stw::ops
