#include "ops/pooling.hpp"
#include "ops/quantized.hpp"
#include "ops/row_gradient.hpp"
#include "ops/view_gradient.hpp"

namespace stw::ops {
namespace {

// Gathers from a view whose strides the kernel cannot follow. It treats the view's memory as a
// table with a row starting at every element, and points `args` at the offsets of the wanted rows.
// Returns those offsets, which the caller must keep alive.
[[gnu::cold]] Tensor gather_by_offsets(Context& context, const Tensor& data,
                                       const Selection& selection, stw_gather_args& args) {
  const Shape& shape = data.shape();
  const Strides& strides = data.strides();
  int64_t last = selection.last;
  while (!merged_stride(data, last, shape.ndim())) ++last;
  int64_t lowest = 0;
  int64_t highest = 0;
  for (int64_t axis = 0; axis < last; ++axis) {
    (strides[axis] < 0 ? lowest : highest) += strides[axis] * (shape[axis] - 1);
  }
  const Tensor rows = part_positions(context, all_row_numbers(context, selection, shape),
                                     shape.count(selection.last, last));
  Tensor places = strided_positions(context, rows, shape.part(0, last), strides, -lowest);
  args.indices = indices_of(places, highest - lowest + 1, kPositions);
  args.outer = 1;
  args.width = shape.count(last, shape.ndim());
  args.data = {data.data<char>() + lowest * size_of(data.dtype()), data.dtype(), 0, 1};
  args.column_stride = merged_stride(data, last, shape.ndim()).value();
  args.own_lists = 0;
  return places;
}

// Takes the fields of a Selection separately, so that a plain `take` need not build one.
[[gnu::always_inline]] inline Tensor gather_rows(Context& context, const Tensor& data,
                                                 int64_t first, int64_t last, const Tensor& indices,
                                                 const stw_index_rule& rule, const Shape& out_shape,
                                                 double fill_value, const Destination& destination,
                                                 bool own_lists = false) {
  const Shape& shape = data.shape();
  Tensor out = destination.open(context, data.dtype(), out_shape);
  const int64_t rows = shape.count(first, last);
  const int64_t width = shape.count(last, shape.ndim());
  stw_gather_args args = {indices_of(indices, rows, rule),
                          shape.count(0, first),
                          width,
                          {data.data(), data.dtype(), rows * width, width},
                          1,
                          fill_value,
                          destination.is_direct(),
                          out.data(),
                          own_lists};
  // Computing an element's offset costs about as much as copying this many elements.
  constexpr int64_t kCopiesPerOffset = 8;
  Tensor held;
  if (!data.is_contiguous()) {
    if (const std::optional<StridedRows> strided = strided_rows(data, first, last)) {
      args.data = strided->rows;
      args.column_stride = strided->column_stride;
    } else if (out.size() < data.size() / kCopiesPerOffset) {
      held = gather_by_offsets(context, data,
                               {first, last, indices, rule, out_shape, false, own_lists}, args);
    } else {
      held = contiguous(context, data);
      args.data.data = held.data();
    }
  }
  context.launch(args, {&indices.shape(), &shape, first});
  return out;
}

stw_gather_args contiguous_gather(const Tensor& data, const Selection& selection,
                                  const Tensor& out) {
  const Shape& shape = data.shape();
  const int64_t rows = shape.count(selection.first, selection.last);
  const int64_t width = shape.count(selection.last, shape.ndim());
  return {.indices = indices_of(selection.indices, rows, selection.rule),
          .outer = shape.count(0, selection.first),
          .width = width,
          .data = {data.data(), data.dtype(), rows * width, width},
          .column_stride = 1,
          .out = out.data(),
          .own_lists = selection.own_lists};
}

void require_fill(const Tensor& data, const GatherOptions& options) {
  if (options.mode == STW_INDEX_FILL)
    require_representable(data.dtype(), options.fill_value, "fill_value");
}

Tensor take_to(Context& context, const Tensor& data, const Tensor& indices, int64_t axis,
               const GatherOptions& options, const Destination& destination) {
  if (data.is_encoded()) return take_decoded(context, data, indices, axis, options);
  axis = resolve_axis(axis, data.shape());
  const stw_index_rule rule = take_rule(context, options.mode);
  require_fill(data, options);
  if (options.batch_dims == 0 && indices.is_contiguous() && !wants_gradient(context, data)) {
    Shape shape;
    shape.append(data.shape(), 0, axis)
        .append(indices.shape(), 0, indices.ndim())
        .append(data.shape(), axis + 1, data.ndim());
    return gather_rows(context, data, axis, axis + 1, indices, rule, shape, options.fill_value,
                       destination);
  }
  Selection selection = select_axis(context, data.shape(), indices, axis, rule, options.batch_dims);
  selection.sparse =
      axis == 0 || is_worth_keeping_sparse(
                       selection.shape.count(0, selection.indices_end(data.shape())), data.shape());
  return gather(context, data, selection, options.fill_value, destination);
}

Tensor gather_nd_to(Context& context, const Tensor& data, const Tensor& indices,
                    const GatherOptions& options, const Destination& destination) {
  if (data.is_encoded()) {
    const Shape& shape = indices.shape();
    if (options.batch_dims != 0 || shape.ndim() == 0 || shape.back() != 1)
      return gather_nd(context, dequantize_rows(context, data), indices, options);
    return take(context, data, reshape(context, indices, shape.part(0, shape.ndim() - 1)), 0,
                options);
  }
  Selection selection = select_coordinates(context, data.shape(), indices,
                                           take_rule(context, options.mode), options.batch_dims);
  selection.sparse = selection.last > 0;
  require_fill(data, options);
  return gather(context, data, selection, options.fill_value, destination);
}

Tensor true_coordinates(Context& context, const Tensor& mask, const Shape& shape, int64_t base) {
  const Tensor flags = contiguous(context, mask);
  const int64_t count = read_integer(sum(context, flags, {}));
  Tensor out = context.allocate(STW_I64, {count, shape.ndim()});
  context.launch(
      stw_compact_args{shape.ndim(), shape.data(), flags.data(), count, base, out.data<int64_t>()});
  return out;
}

[[gnu::noinline]] void record_gather(Context& context, const Tensor& out, const Tensor& data,
                                     const Selection& selection) {
  record(out, {data}, [saved = SavedSelection(context, selection)](Backward& back) {
    const Selection selection = saved.get();
    const Shape& shape = back.input_shape(0);
    if (!selection.sparse || (selection.first > 0 && !back.keeps_sparse(0))) {
      return back.give(0, scatter_sum(back.context, shape, selection, back.incoming));
    }
    const bool whole_rows = selection.first == 0;
    back.give(
        0, RowGradient{
               .indices =
                   whole_rows ? selection.indices : all_row_numbers(back.context, selection, shape),
               .rule = whole_rows ? selection.rule : kPositions,
               .rows = shape.count(0, selection.last),
               .values = gradient_rows(back.context, back.incoming, selection.indices_end(shape))});
  });
}

}  // namespace

Tensor gather(Context& context, const Tensor& data, const Selection& selection, double fill_value,
              const Destination& destination) {
  Tensor out =
      gather_rows(context, data, selection.first, selection.last, selection.indices, selection.rule,
                  selection.shape, fill_value, destination, selection.own_lists);
  if (wants_gradient(context, data)) record_gather(context, out, data, selection);
  return out;
}

Tensor gather_last(Context& context, const Tensor& data, const Selection& selection) {
  Tensor out = context.allocate(data.dtype(), selection.shape);
  context.launch(
      stw_gather_last_args{contiguous_gather(contiguous(context, data), selection, out)});
  if (!wants_gradient(context, data)) return out;
  record(out, {data}, [saved = SavedSelection(context, selection)](Backward& back) {
    const Tensor zeros = constant(back.context, back.incoming.dtype(), back.input_shape(0), 0);
    back.give(0, scatter(back.context, zeros, saved.get(), back.incoming, {}));
  });
  return out;
}

Tensor gather_won(Context& context, const Tensor& data, const Selection& selection,
                  const Tensor& winners) {
  Tensor out = context.allocate(data.dtype(), selection.shape);
  context.launch(stw_gather_won_args{contiguous_gather(contiguous(context, data), selection, out),
                                     winners.data<int64_t>()});
  return out;
}

Tensor rows_at(Context& context, const Tensor& data, const Tensor& positions, double fill_value) {
  return gather(context, data, select_axis(context, data.shape(), positions, 0), fill_value);
}

Tensor true_positions(Context& context, const Tensor& mask) {
  return reshape(context, true_coordinates(context, mask, {mask.size()}, 0), {-1});
}

Tensor take(Context& context, const Tensor& data, const Tensor& indices, int64_t axis,
            const GatherOptions& options) {
  return take_to(context, data, indices, axis, options, {});
}

void take_into(Context& context, const Tensor& data, const Tensor& indices, int64_t axis,
               const GatherOptions& options, const Tensor& out) {
  const Destination destination(context, out, {data, indices});
  destination.deliver(context, take_to(context, data, indices, axis, options, destination));
}

Tensor gather_nd(Context& context, const Tensor& data, const Tensor& indices,
                 const GatherOptions& options) {
  return gather_nd_to(context, data, indices, options, {});
}

void gather_nd_into(Context& context, const Tensor& data, const Tensor& indices,
                    const GatherOptions& options, const Tensor& out) {
  const Destination destination(context, out, {data, indices});
  destination.deliver(context, gather_nd_to(context, data, indices, options, destination));
}

Tensor take_along_axis(Context& context, const Tensor& data, const Tensor& indices, int64_t axis,
                       const GatherOptions& options) {
  axis = resolve_axis(axis, data.shape());
  if (options.batch_dims != 0) {
    fail(STW_ERROR_ARGUMENT, "batch_dims", "batch_dims is ", options.batch_dims, ", and must be 0");
  }
  require_fill(data, options);
  Selection selection =
      select_along(context, data.shape(), indices, axis, take_rule(context, options.mode), true);
  selection.sparse = is_worth_keeping_sparse(
      selection.shape.count(0, selection.indices_end(data.shape())), data.shape());
  return gather(context, data, selection, options.fill_value);
}

Tensor mask_select(Context& context, const Tensor& data, const Tensor& mask) {
  require_type(mask, STW_BOOL, "mask");
  const Shape& shape = data.shape();
  require_shape(mask, shape.part(0, std::min(mask.ndim(), shape.ndim())), "mask");
  const Tensor rows = true_positions(context, mask);
  return gather(context, data,
                {.last = mask.ndim(),
                 .indices = rows,
                 .shape = rows.shape() + shape.part(mask.ndim(), shape.ndim()),
                 .increasing = true});
}

Tensor nonzero(Context& context, const Tensor& data) {
  return true_coordinates(context, as_type(context, data, STW_BOOL), data.shape(),
                          context.index_base);
}

Tensor one_hot(Context& context, const Tensor& indices, int64_t classes, stw_dtype dtype) {
  require_dtype(dtype);
  require_count(classes, "classes");
  const Shape shape = indices.shape() + Shape{classes};
  checked_count(shape);
  Selection ones = select_axis(context, shape, indices, indices.ndim(), id_rule(context, "indices"),
                               indices.ndim());
  ones.increasing = indices.ndim() > 0;
  return scatter_sum(context, shape, ones, constant(context, dtype, ones.shape, 1));
}

Tensor repeat(Context& context, const Tensor& data, const Tensor& counts, int64_t axis) {
  axis = resolve_axis(axis, data.shape());
  const int64_t slices = data.shape()[axis];
  require_index_type(counts.dtype(), "counts");
  if (counts.size() != 1 || counts.ndim() > 1) require_shape(counts, {slices}, "counts");
  if (counts.size() > 0) {
    if (const int64_t least = read_integer(min(context, counts, {})); least < 0) {
      fail(STW_ERROR_ARGUMENT, "counts", "counts holds ", least, ", and must not be negative");
    }
    checked_count({slices, read_integer(max(context, counts, {}))});
  }
  const Tensor each = expand(context, counts, {slices});
  const int64_t total = read_integer(sum(context, each, {}));
  const Segments copies = {cumsum(context, each, 0, {.exclusive = 1}),
                           {.count = slices, .members = total}};
  const Selection sources =
      select_axis(context, data.shape(), label_segments(context, copies), axis);
  if (axis != 0 || !wants_gradient(context, data)) return gather(context, data, sources);
  // The copies of a row lie together, so its gradient is the sum of a segment.
  Tensor out = gather(context, data.detached(), sources);
  record(out, {data}, [starts = Saved(copies.offsets), layout = copies.layout](Backward& back) {
    const Pooling rows = {.table = gradient_rows(back.context, back.incoming, 1),
                          .segments = {starts.get(), layout}};
    const Tensor sums = pool(back.context, {&rows, 1}, {STW_REDUCE_SUM, back.incoming.dtype()});
    back.give(0, as_shape(back.context, sums, back.input_shape(0)));
  });
  return out;
}

}  // namespace stw::ops
