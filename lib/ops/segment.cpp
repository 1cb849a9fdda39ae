#include <cmath>

#include "ops/pooling.hpp"
#include "ops/selection.hpp"

namespace stw::ops {
namespace {

void require_reduction(const Tensor& data, stw_reduce reduce, const SegmentOptions& options,
                       bool want_positions) {
  require_axes(data, "data");
  require_numeric(data.dtype(), "data");
  require_reduce(
      reduce, {STW_REDUCE_SUM, STW_REDUCE_MEAN, STW_REDUCE_PROD, STW_REDUCE_MIN, STW_REDUCE_MAX});
  require_representable(data.dtype(), options.fill_value, "fill_value");
  if (want_positions && reduce < STW_REDUCE_MIN) {
    fail(STW_ERROR_ARGUMENT, "positions", "only a min or a max has positions");
  }
}

Segments segments_of(Context& context, const Tensor& data, const Tensor& offsets,
                     const Tensor& order) {
  if (order) require_ndim(order, 1, "order");
  return covering_segments(context, offsets, order ? order.size() : data.shape()[0]);
}

// Each row's segment, in a result of `shape`.
struct Assignment {
  Shape shape;
  Selection selection;
};

Assignment assign(Context& context, const Tensor& data, const Tensor& ids, int64_t segments,
                  const stw_index_rule& rule) {
  require_count(segments, "segments");
  require_shape(ids, {data.shape()[0]}, "ids");
  const Shape shape = data.shape().with(0, segments);
  return {shape, select_axis(context, shape, ids, 0, rule)};
}

Tensor reduce_assigned(Context& context, const Tensor& data, const Assignment& to,
                       stw_reduce reduce, double fill_value, Tensor* winners) {
  if (reduce == STW_REDUCE_SUM && fill_value == 0) {
    return scatter_sum(context, to.shape, to.selection, data);
  }
  return scatter(context, constant(context, data.dtype(), to.shape, fill_value), to.selection, data,
                 {reduce, false}, winners);
}

// The segments of a softmax. Where their rows lie together, `ranges` has offsets, and pools them.
struct SoftmaxSegments {
  Tensor reduce(Context& context, const Tensor& data, stw_reduce how) const {
    if (ranges.offsets) {
      const Shape& shape = data.shape();
      const Pooling rows = {
          .table = reshape(context, data, {shape[0], shape.count(1, shape.ndim())}),
          .segments = ranges};
      return as_shape(context, pool(context, {&rows, 1}, {how, data.dtype()}), to.shape);
    }
    if (how == STW_REDUCE_SUM) return scatter_sum(context, to.shape, to.selection, data);
    return scatter(context, constant(context, data.dtype(), to.shape, -HUGE_VAL), to.selection,
                   data, {how});
  }

  // `function(a, b, c)`, where each row's b is its segment's row of `table`. Not recorded.
  Tensor apply(Context& context, stw_map_function function, const Tensor& a, const Tensor& table,
               const Tensor& c = {}) const {
    Tensor out = context.allocate(a.dtype(), a.shape());
    context.launch(
        stw_gather_map_args{{function},
                            a.dtype(),
                            indices_of(to.selection.indices, to.shape[0], to.selection.rule),
                            to.shape.count(1, to.shape.ndim()),
                            contiguous(context, a).data(),
                            table.data(),
                            c.data(),
                            out.data()});
    return out;
  }

  Assignment to;
  Segments ranges;
};

Tensor softmax_within(Context& context, const Tensor& stored, const SoftmaxSegments& segments) {
  const Tensor data = as_compute_type(context, stored);
  Tensor out;
  {
    const RecordingScope unrecorded(context, false);
    out = segments.apply(context, STW_MAP_SHARE, data,
                         segments.reduce(context, data, STW_REDUCE_MAX));
    out =
        segments.apply(context, STW_MAP_DIVIDE, out, segments.reduce(context, out, STW_REDUCE_SUM));
  }
  if (wants_gradient(context, data)) {
    record(out, {data},
           [out = Saved(out), shape = segments.to.shape,
            selection = SavedSelection(context, segments.to.selection),
            offsets = keep(context, segments.ranges.offsets),
            layout = segments.ranges.layout](Backward& back) {
             Context& context = back.context;
             const SoftmaxSegments segments = {{shape, selection.get()}, {offsets.get(), layout}};
             const Tensor shares = back.output(out);
             const Tensor averages =
                 segments.reduce(context, multiply(context, back.incoming, shares), STW_REDUCE_SUM);
             if (!context.recording) {
               return back.give(0, segments.apply(context, STW_MAP_SUBTRACT_MULTIPLY, back.incoming,
                                                  averages, shares));
             }
             const Tensor average = gather(context, averages, segments.to.selection);
             back.give(0, multiply(context, shares, subtract(context, back.incoming, average)));
           });
  }
  return as_type(context, out, stored.dtype());
}

}  // namespace

std::array<Tensor, 2> group_positions(Context& context, const Tensor& ids, int64_t segments,
                                      const char* name) {
  const Tensor counts = scatter_sum(
      context, {segments}, select_axis(context, {segments}, ids, 0, id_rule(context, name)),
      constant(context, STW_I64, ids.shape(), 1));
  const Tensor steps[] = {constant(context, STW_I64, {1}, static_cast<double>(context.index_base)),
                          counts};
  return {cumsum(context, concat(context, steps, 0), 0), argsort(context, ids, 0)};
}

std::array<Tensor, 2> group_by_id(Context& context, const Tensor& ids, int64_t segments) {
  require_ndim(ids, 1, "ids");
  require_count(segments, "segments");
  return group_positions(context, ids, segments, "ids");
}

std::array<Tensor, 2> segment_reduce(Context& context, const Tensor& data, const Tensor& offsets,
                                     const Tensor& order, stw_reduce reduce,
                                     const SegmentOptions& options, bool want_positions) {
  require_reduction(data, reduce, options, want_positions);
  const Segments segments = segments_of(context, data, offsets, order);
  const stw_index_rule rule = order ? id_rule(context, "order") : kPositions;
  if (reduce == STW_REDUCE_PROD && wants_gradient(context, data)) {
    const Tensor members =
        order ? gather(context, data, select_axis(context, data.shape(), order, 0, rule)) : data;
    const Assignment to = assign(context, members, label_segments(context, segments),
                                 segments.layout.count, kPositions);
    return {reduce_assigned(context, members, to, reduce, options.fill_value, nullptr)};
  }
  const Shape& shape = data.shape();
  const Pooling pooling = {reshape(context, data, {shape[0], shape.count(1, shape.ndim())}),
                           contiguous(context, order), rule, segments};
  Tensor winners;
  const Shape out_shape = shape.with(0, segments.layout.count);
  Tensor out = as_shape(
      context,
      pool(context, {&pooling, 1},
           {reduce, data.dtype(), options.fill_value, want_positions ? &winners : nullptr}),
      out_shape);
  if (!want_positions) return {std::move(out)};
  winners = reshape(context, winners, out_shape);
  const int64_t base = context.index_base;
  return {std::move(out), order ? rows_at(context, as_type(context, order, STW_I64), winners,
                                          static_cast<double>(base - 1))
                                : add_integer(context, winners, base)};
}

std::array<Tensor, 2> unsorted_segment_reduce(Context& context, const Tensor& data,
                                              const Tensor& ids, int64_t segments,
                                              stw_reduce reduce, const SegmentOptions& options,
                                              bool want_positions) {
  require_reduction(data, reduce, options, want_positions);
  Tensor winners;
  Tensor out =
      reduce_assigned(context, data, assign(context, data, ids, segments, id_rule(context, "ids")),
                      reduce, options.fill_value, want_positions ? &winners : nullptr);
  return {std::move(out), winners ? add_integer(context, winners, context.index_base) : Tensor()};
}

Tensor segment_softmax(Context& context, const Tensor& data, const Tensor& offsets,
                       const Tensor& order) {
  require_floating(data.dtype(), "data");
  require_axes(data, "data");
  const int64_t rows = data.shape()[0];
  if (order) require_shape(order, {rows}, "order");
  const Segments segments = segments_of(context, data, offsets, order);
  Tensor ids = label_segments(context, segments);
  if (order) {
    const Tensor places = context.allocate(order.dtype(), {rows});
    context.launch(
        stw_invert_args{indices_of(contiguous(context, order), rows, id_rule(context, "order")), 1,
                        0, places.data()});
    ids = rows_at(context, ids, places, -1);
  }
  return softmax_within(context, data,
                        {assign(context, data, ids, segments.layout.count, kPositions),
                         order ? Segments() : segments});
}

Tensor unsorted_segment_softmax(Context& context, const Tensor& data, const Tensor& ids,
                                int64_t segments) {
  require_floating(data.dtype(), "data");
  require_axes(data, "data");
  return softmax_within(context, data,
                        {assign(context, data, ids, segments, id_rule(context, "ids"))});
}

}  // namespace stw::ops
