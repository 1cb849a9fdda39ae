// Reductions over axes, and running sums.

#include "ops/selection.hpp"

namespace stw::ops {
namespace {

// The kernels reduce the middle axis of [outer, length, inner]. This works out the transpose that
// makes the reduced axes adjacent, and the shapes before and after.
struct Reduction {
  Reduction(const Shape& shape, const Axes& axes, const ReductionOptions& options) {
    Shape reduced = Shape::filled(shape.ndim(), axes.ndim() == 0);
    for (const int64_t axis : axes) {
      if (std::exchange(reduced[resolve_axis(axis, shape, "axes")], 1) != 0) {
        fail(STW_ERROR_SHAPE, "axes", "axes ", axes, " name an axis twice");
      }
    }
    int64_t end = shape.ndim();
    while (end > 0 && !reduced[end - 1]) --end;
    Axes parts[3];
    for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
      kept_shape.push_back(reduced[axis] ? 1 : shape[axis]);
      if (options.keep_axes || !reduced[axis]) out_shape.push_back(kept_shape.back());
      const int64_t part = axis >= end ? 2 : reduced[axis];
      parts[part].push_back(axis);
      runs[part] *= shape[axis];
    }
    order = parts[0] + parts[1] + parts[2];
  }

  // As [outer, length, inner].
  Tensor runs_of(Context& context, const Tensor& data) const {
    return reshape(context, std::ranges::is_sorted(order) ? data : transpose(context, data, order),
                   runs);
  }

  // The same elements, contiguous and not recorded, in a shape that may differ.
  Tensor contiguous_runs(Context& context, const Tensor& data) const {
    if (std::ranges::is_sorted(order)) return contiguous(context, data);
    const RecordingScope unrecorded(context, false);
    return contiguous(context, transpose(context, data, order));
  }

  Axes order;
  Shape runs = {1, 1, 1};
  Shape kept_shape, out_shape;
};

Tensor total(Context& context, const Tensor& data, const Reduction& reduction, bool average) {
  const Shape& runs = reduction.runs;
  const double divisor = average ? static_cast<double>(runs[1]) : 1;
  Tensor out = context.allocate(sum_type(data.dtype()), reduction.out_shape);
  context.launch(stw_sum_args{data.dtype(), runs[0], runs[1], runs[2], divisor,
                              reduction.contiguous_runs(context, data).data(), out.data()});
  if (wants_gradient(context, data)) {
    record(out, {data}, [kept_shape = reduction.kept_shape, divisor](Backward& back) {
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

// Either of `values` and `positions` may be null.
void find_extremes(Context& context, const Tensor& data, const Reduction& reduction,
                   stw_reduce reduce, const Tensor& values, const Tensor& positions, int64_t base) {
  const Shape& runs = reduction.runs;
  if (runs[1] == 0) {
    fail(STW_ERROR_SHAPE, "data", "data has shape ", data.shape(), ", and an empty axis has no ",
         reduce == STW_REDUCE_MIN ? "min" : "max");
  }
  context.launch(stw_extremes_args{data.dtype(), runs[0], runs[1], runs[2], reduce,
                                   reduction.contiguous_runs(context, data).data(), values.data(),
                                   positions.data<int64_t>(), base});
}

Tensor extreme(Context& context, const Tensor& data, const Reduction& reduction,
               stw_reduce reduce) {
  if (!wants_gradient(context, data)) {
    Tensor out = context.allocate(data.dtype(), reduction.out_shape);
    find_extremes(context, data, reduction, reduce, out, {}, 0);
    return out;
  }
  const Tensor winners = context.allocate(STW_I64, reduction.runs.with(1, 1));
  find_extremes(context, data, reduction, reduce, {}, winners, 0);
  const Selection selection = select_along(context, reduction.runs, winners, 1);
  return reshape(context, gather(context, reduction.runs_of(context, data), selection),
                 reduction.out_shape);
}

Tensor extreme_position(Context& context, const Tensor& data, int64_t axis,
                        const ReductionOptions& options, stw_reduce reduce) {
  const Reduction reduction(data.shape(), {resolve_axis(axis, data.shape())}, options);
  Tensor out = context.allocate(STW_I64, reduction.out_shape);
  find_extremes(context, data, reduction, reduce, {}, out, context.index_base);
  return out;
}

}  // namespace

Tensor sum(Context& context, const Tensor& data, const Axes& axes,
           const ReductionOptions& options) {
  return total(context, data, {data.shape(), axes, options}, false);
}

Tensor mean(Context& context, const Tensor& data, const Axes& axes,
            const ReductionOptions& options) {
  require_floating(data.dtype(), "data");
  return total(context, data, {data.shape(), axes, options}, true);
}

// Computed as a scatter into one row, whose backward rule is right even with zeros among the
// factors.
Tensor prod(Context& context, const Tensor& data, const Axes& axes,
            const ReductionOptions& options) {
  const Reduction reduction(data.shape(), axes, options);
  const stw_dtype dtype = sum_type(data.dtype());
  const Shape shape = reduction.runs.with(1, 1);
  const Tensor rows = constant(context, STW_I64, {reduction.runs[1]}, 0);
  const Tensor out =
      scatter(context, constant(context, dtype, shape, 1), select_axis(context, shape, rows, 1),
              reduction.runs_of(context, as_type(context, data, dtype)), {STW_REDUCE_PROD});
  return reshape(context, out, reduction.out_shape);
}

Tensor min(Context& context, const Tensor& data, const Axes& axes,
           const ReductionOptions& options) {
  return extreme(context, data, {data.shape(), axes, options}, STW_REDUCE_MIN);
}

Tensor max(Context& context, const Tensor& data, const Axes& axes,
           const ReductionOptions& options) {
  return extreme(context, data, {data.shape(), axes, options}, STW_REDUCE_MAX);
}

Tensor argmin(Context& context, const Tensor& data, int64_t axis, const ReductionOptions& options) {
  return extreme_position(context, data, axis, options, STW_REDUCE_MIN);
}

Tensor argmax(Context& context, const Tensor& data, int64_t axis, const ReductionOptions& options) {
  return extreme_position(context, data, axis, options, STW_REDUCE_MAX);
}

Tensor sum_to(Context& context, const Tensor& data, const Shape& shape) {
  const int64_t added = data.ndim() - shape.ndim();
  Axes axes;
  for (int64_t axis = 0; axis < data.ndim(); ++axis) {
    if (data.shape()[axis] != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return as_shape(context, axes.ndim() == 0 ? data : sum(context, data, axes), shape);
}

void give_summed(Backward& back, size_t input, const Tensor& gradient) {
  back.give(input, sum_to(back.context, gradient, back.input_shape(input)));
}

Tensor cumsum(Context& context, const Tensor& data, int64_t axis, const CumsumOptions& options) {
  const Shape& shape = data.shape();
  axis = resolve_axis(axis, shape);
  Tensor out = context.allocate(sum_type(data.dtype()), shape);
  context.launch(stw_scan_args{data.dtype(), shape.count(0, axis), shape[axis],
                               shape.count(axis + 1, shape.ndim()), options.exclusive,
                               options.reverse, contiguous(context, data).data(), out.data()});
  if (wants_gradient(context, data)) {
    record(out, {data}, [axis, options](Backward& back) {
      back.give(0,
                cumsum(back.context, back.incoming, axis, {options.exclusive, !options.reverse}));
    });
  }
  return out;
}

}  // namespace stw::ops
