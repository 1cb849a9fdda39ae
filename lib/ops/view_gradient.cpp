#include "ops/view_gradient.hpp"

namespace stw::ops {
namespace {

// A term whose rows are the view's first `axes` axes, flattened. A rule renumbers the rows, and
// transforms the values within each row as it would a dense gradient.
class ViewTerm {
 public:
  ViewTerm(Backward& back, const RowGradient& term, int64_t axes)
      : back_(back),
        axes_(axes),
        term_(with_rows(back.context, term, back.output_shape().count(0, axes))) {}

  // `change` gets the values as [members, the view's remaining axes...], and returns the new
  // values.
  template <class Change>
  void change_values(const Change& change) {
    Context& context = back_.context;
    if (term_.winners) term_ = plain(context, term_);
    const Tensor values = term_.values.get();
    const Shape& view = back_.output_shape();
    const Shape shape = Shape{values.shape()[0]}.append(view, axes_, view.ndim());
    term_.values = gradient_rows(context, change(reshape(context, values, shape)), 1);
  }

  // Maps the indices to the input's `rows` rows. `strides` and `offset` locate the view among
  // those.
  void renumber(const Strides& strides, int64_t offset, int64_t rows) {
    Context& context = back_.context;
    term_.indices = strided_positions(context, member_positions(context, term_),
                                      back_.output_shape().part(0, axes_), strides, offset);
    term_.rule = kPositions;
    term_.rows = rows;
  }

  void give() {
    term_.aligned = false;
    back_.give(0, std::move(term_));
  }

 private:
  Backward& back_;
  int64_t axes_;
  RowGradient term_;
};

}  // namespace

// A term indexes its table in row-major order, which a reshape does not change.
void pass_reshaped(Backward& back, const RowGradient& term) {
  RowGradient passed = term;
  passed.aligned &= back.output_shape() == back.input_shape(0);
  back.give(0, std::move(passed));
}

// Values for a 16-bit table stay in f32, so that they are summed before they are rounded.
void pass_cast(Backward& back, const RowGradient& term) {
  RowGradient passed = term;
  const stw_dtype dtype = compute_type(back.input_dtype(0));
  if (term.values.get().dtype() != back.input_dtype(0)) {
    passed.values = as_type(back.context, term.values.get(), dtype);
    passed.scales = as_type(back.context, term.scales.get(), dtype);
  }
  back.give(0, std::move(passed));
}

void pass_sliced(Backward& back, const RowGradient& term, const Span& span) {
  const Shape& shape = back.input_shape(0);
  const int64_t axes = row_axes(back.output_shape(), term.rows);
  ViewTerm passed(back, term, axes);
  if (span.axis < axes) {
    const Strides strides = contiguous_strides(shape.part(0, axes));
    const int64_t stride = strides[span.axis];
    passed.renumber(strides.with(span.axis, span.count > 1 ? stride * span.step : 0),
                    stride * span.start, shape.count(0, axes));
  } else {
    const Span within = {span.axis - axes + 1, span.start, span.count, span.step};
    passed.change_values([&](const Tensor& values) {
      const Shape whole = values.shape().with(within.axis, shape[span.axis]);
      return pad_with_zeros(back.context, values, whole, within);
    });
  }
  passed.give();
}

void pass_transposed(Backward& back, const RowGradient& term, const Axes& inverse) {
  const Shape& view = back.output_shape();
  // Split the rows until their axes are the leading axes of the input too.
  const int64_t given_axes = row_axes(view, term.rows);
  int64_t axes = given_axes;
  while (std::ranges::max(inverse.part(0, axes)) >= axes) ++axes;
  const int64_t listed = term.indices.get().size();
  if (axes > given_axes &&
      (term.sliced ? listed > term.rows / kSparseEntryCost
                   : !is_worth_keeping_sparse(listed * view.count(given_axes, axes), view))) {
    const Tensor dense = densify(back.context, {{}, {term}}, back.input_dtype(0), view);
    return back.give(0, transpose(back.context, dense, inverse));
  }
  ViewTerm passed(back, term, axes);
  if (!std::ranges::is_sorted(inverse.part(0, axes))) {
    const Strides own = contiguous_strides(back.input_shape(0).part(0, axes));
    Strides strides = own;
    for (int64_t axis = 0; axis < axes; ++axis) strides[inverse[axis]] = own[axis];
    passed.renumber(strides, 0, view.count(0, axes));
  }
  Axes within = {0};
  for (const int64_t axis : inverse.part(axes, view.ndim())) within.push_back(axis - axes + 1);
  if (!std::ranges::is_sorted(within)) {
    passed.change_values(
        [&](const Tensor& values) { return transpose(back.context, values, within); });
  }
  passed.give();
}

void pass_broadcast(Backward& back, const RowGradient& term) {
  const Shape& view = back.output_shape();
  const Shape& input = back.input_shape(0);
  const Shape shape = Shape::filled(view.ndim() - input.ndim(), 1) + input;
  const int64_t axes = row_axes(view, term.rows);
  ViewTerm passed(back, term, axes);
  if (const Shape rows = shape.part(0, axes); rows != view.part(0, axes)) {
    Strides strides = contiguous_strides(rows);
    for (int64_t axis = 0; axis < axes; ++axis) strides[axis] *= rows[axis] > 1;
    passed.renumber(strides, 0, rows.count());
  }
  if (const Shape row = shape.part(axes, view.ndim()); row != view.part(axes, view.ndim())) {
    passed.change_values([&](const Tensor& values) {
      return sum_to(back.context, as_compute_type(back.context, values),
                    values.shape().part(0, 1) + row);
    });
  }
  passed.give();
}

void give_sliced(Backward& back, const Span& span) {
  Context& context = back.context;
  const Shape& shape = back.input_shape(0);
  const bool few = span.count <= shape[span.axis] / kSparseEntryCost;
  const bool of_rows = shape.count(0, span.axis) == 1 || span.axis < shape.ndim() - 1;
  const int64_t rows = back.output_shape().count(0, span.axis + 1);
  if (!back.keeps_sparse(0) || !(few || of_rows) || !is_worth_keeping_sparse(rows, shape)) {
    return back.give(0, pad_with_zeros(context, back.incoming, shape, span));
  }
  if (span.count == 0) {
    return back.give(0, RowGradient{.indices = context.allocate(STW_I64, {0}),
                                    .rule = kPositions,
                                    .rows = shape.count(),
                                    .values = context.allocate(back.input_dtype(0), {0, 1}),
                                    .sliced = true});
  }
  pass_sliced(back,
              {.indices = positions(context, rows),
               .rule = kPositions,
               .rows = rows,
               .values = gradient_rows(context, back.incoming, span.axis + 1),
               .sliced = true},
              span);
}

}  // namespace stw::ops
