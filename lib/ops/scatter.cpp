#include "core/overlap.hpp"
#include "ops/selection.hpp"
#include "ops/snapshot.hpp"

namespace stw::ops {
namespace {

bool picks_one(stw_reduce reduce) { return reduce == STW_REDUCE_MIN || reduce == STW_REDUCE_MAX; }

// One launch of the scatter kernel. The `write_` functions choose its output and run it.
class Launch {
 public:
  Launch(Context& context, const Shape& shape, const Selection& selection, const Tensor& source,
         Combination combination)
      : context_(context),
        subject_{&selection.indices.shape(), &shape, selection.first},
        selection_(selection),
        source_(context, source, selection.first, selection.indices_end(shape)),
        args_{.indices = indices_of(selection.indices, shape.count(selection.first, selection.last),
                                    selection.rule),
              .outer = shape.count(0, selection.first),
              .width = shape.count(selection.last, shape.ndim()),
              .reduce = combination.reduce,
              .include_self = combination.include_self,
              .source = source_,
              .own_lists = selection.own_lists,
              .any_order = !context.deterministic,
              .increasing = selection.increasing} {}

  Tensor track_winners() {
    Tensor winners = full(context_, STW_I64, *subject_.data, -1);
    args_.winners = winners.data<int64_t>();
    return winners;
  }

  // Writes `initial`, or zeros if that is null, with the scatter applied, to `out`.
  void write_new(const Tensor& out, const Tensor& initial) {
    std::optional<Rows> rows;
    if (initial) args_.initial = rows.emplace(context_, initial, selection_.first, selection_.last);
    args_.start = initial ? STW_START_FROM_COPY : STW_START_FROM_ZERO;
    args_.out = Rows(context_, out, selection_.first, selection_.last);
    context_.launch(args_, subject_);
  }

  void write_in_place(const Tensor& data) {
    const auto strided = strided_rows(data, selection_.first, selection_.last);
    if (!strided || (strided->column_stride != 1 && (args_.outer != 1 || args_.winners))) {
      const Tensor result = context_.allocate(data.dtype(), data.shape());
      write_new(result, data);
      before_change(data);
      return copy_elements(context_, result, data);
    }
    args_.outer == 1 ? before_change(data, args_.indices) : before_change(data);
    args_.out = strided->rows;
    if (strided->column_stride != 1) {
      // Treat each column as a table of its own, one element wide.
      args_.outer = std::exchange(args_.width, 1);
      args_.out.outer_stride = strided->column_stride;
      args_.source.outer_stride = 1;
    }
    context_.launch(args_, subject_);
  }

 private:
  Context& context_;
  Subject subject_;
  const Selection& selection_;
  Rows source_;
  stw_scatter_args args_;
};

void scatter_in_place(Context& context, const Tensor& data, Selection selection, Tensor source,
                      Combination combination) {
  require_writable(data, "data");
  const bool recorded = wants_gradient(context, data, source);
  if (recorded && data.requires_grad() && autograd::Node::of(data)->is_parameter()) {
    fail(STW_ERROR_AUTOGRAD, "data",
         "data is a parameter: turn recording off to change it in place");
  }
  if (recorded && !data.storage().is_unique()) {
    fail(STW_ERROR_AUTOGRAD, "data", "data shares its storage with a view or a saved tensor, so ",
         "a change in place cannot be recorded: use the form that returns a new tensor");
  }
  if (overlaps(source, data)) source = copy(context, source);
  if (overlaps(selection.indices, data)) selection.indices = copy(context, selection.indices);
  Launch launch(context, data.shape(), selection, source, combination);

  // Record the history first, on another handle, since nothing may fail after the write.
  Tensor result;
  if (recorded) {
    result = data.detached();
    const Tensor before = combination.reduce == STW_REDUCE_PROD ? copy(context, data) : data;
    const Tensor winners = picks_one(combination.reduce) ? launch.track_winners() : Tensor();
    record_scatter(context, result, before, selection, source, combination, winners);
  }
  launch.write_in_place(data);
  data.storage().mark_changed();
  if (recorded) data.set_history(Ref<History>::share(result.history()));
}

// The checked arguments of any scatter operator, which can then run in place or into a new tensor.
struct Call {
  Call(Context& context, const Tensor& data, Selection selection, const Tensor& source,
       stw_reduce reduce, const ScatterOptions& options)
      : context(context),
        data(data),
        selection(std::move(selection)),
        combination{reduce, options.include_self != 0} {
    require_reduce(reduce, {STW_REDUCE_NONE, STW_REDUCE_SUM, STW_REDUCE_MEAN, STW_REDUCE_PROD,
                            STW_REDUCE_MIN, STW_REDUCE_MAX});
    if (reduce == STW_REDUCE_MEAN) require_numeric(data.dtype(), "data");
    require_type(source, data.dtype(), "source");
    const Shape& shape = this->selection.shape;
    this->source =
        source.shape() == shape ? source : broadcast_to(context, source, shape, "source");
  }

  Tensor to_new() const { return scatter(context, data, selection, source, combination); }
  void in_place() const { scatter_in_place(context, data, selection, source, combination); }

  Context& context;
  const Tensor& data;
  Selection selection;
  Tensor source;
  Combination combination;
};

Call on_axis(Context& context, const Tensor& data, const Tensor& indices, const Tensor& source,
             int64_t axis, stw_reduce reduce, const ScatterOptions& options) {
  Selection selection =
      select_axis(context, data.shape(), indices, resolve_axis(axis, data.shape()),
                  take_rule(context, options.mode));
  return {context, data, std::move(selection), source, reduce, options};
}

Call at_coordinates(Context& context, const Tensor& data, const Tensor& indices,
                    const Tensor& source, stw_reduce reduce, const ScatterOptions& options) {
  Selection selection =
      select_coordinates(context, data.shape(), indices, take_rule(context, options.mode));
  return {context, data, std::move(selection), source, reduce, options};
}

Call along_axis(Context& context, const Tensor& data, const Tensor& indices, const Tensor& source,
                int64_t axis, stw_reduce reduce, const ScatterOptions& options, bool in_place) {
  axis = resolve_axis(axis, data.shape());
  require_ndim(indices, data.ndim(), "indices");
  broadcast_strides(indices, data.shape().with(axis, indices.shape()[axis]), "indices");
  const bool plain =
      reduce == STW_REDUCE_NONE || (reduce == STW_REDUCE_SUM && options.include_self);
  Selection selection = select_along(context, data.shape(), indices, axis,
                                     take_rule(context, options.mode), plain && !in_place);
  return {context, data, std::move(selection), source, reduce, options};
}

Tensor fill_source(Context& context, const Tensor& data, const Tensor& value) {
  require_type(value, data.dtype(), "value");
  if (value.size() != 1) {
    fail(STW_ERROR_SHAPE, "value", "value has shape ", value.shape(),
         ", and must hold one element");
  }
  return as_shape(context, value, {});
}

}  // namespace

Tensor scatter(Context& context, const Tensor& data, const Selection& selection,
               const Tensor& source, Combination combination, Tensor* winners) {
  const bool recorded = wants_gradient(context, data, source);
  Tensor out = context.allocate(data.dtype(), data.shape());
  Launch launch(context, data.shape(), selection, source, combination);
  const bool tracked = picks_one(combination.reduce) && (recorded || winners);
  const Tensor won = tracked ? launch.track_winners() : Tensor();
  launch.write_new(out, data);
  if (recorded) record_scatter(context, out, data, selection, source, combination, won);
  if (winners) *winners = won;
  return out;
}

Tensor scatter_sum(Context& context, const Shape& shape, const Selection& selection,
                   const Tensor& source) {
  Tensor out = context.allocate(source.dtype(), shape);
  Launch(context, shape, selection, source, {STW_REDUCE_SUM}).write_new(out, {});
  if (wants_gradient(context, source)) {
    record_scatter(context, out, {}, selection, source, {STW_REDUCE_SUM}, {});
  }
  return out;
}

Tensor index_copy(Context& context, const Tensor& data, const Tensor& indices, const Tensor& source,
                  int64_t axis, const ScatterOptions& options) {
  return on_axis(context, data, indices, source, axis, STW_REDUCE_NONE, options).to_new();
}

void index_copy_inplace(Context& context, const Tensor& data, const Tensor& indices,
                        const Tensor& source, int64_t axis, const ScatterOptions& options) {
  on_axis(context, data, indices, source, axis, STW_REDUCE_NONE, options).in_place();
}

Tensor index_add(Context& context, const Tensor& data, const Tensor& indices, const Tensor& source,
                 int64_t axis, const ScatterOptions& options) {
  return on_axis(context, data, indices, source, axis, STW_REDUCE_SUM, options).to_new();
}

void index_add_inplace(Context& context, const Tensor& data, const Tensor& indices,
                       const Tensor& source, int64_t axis, const ScatterOptions& options) {
  on_axis(context, data, indices, source, axis, STW_REDUCE_SUM, options).in_place();
}

Tensor index_fill(Context& context, const Tensor& data, const Tensor& indices, const Tensor& value,
                  int64_t axis, const ScatterOptions& options) {
  return index_copy(context, data, indices, fill_source(context, data, value), axis, options);
}

void index_fill_inplace(Context& context, const Tensor& data, const Tensor& indices,
                        const Tensor& value, int64_t axis, const ScatterOptions& options) {
  index_copy_inplace(context, data, indices, fill_source(context, data, value), axis, options);
}

Tensor index_reduce(Context& context, const Tensor& data, const Tensor& indices,
                    const Tensor& source, int64_t axis, stw_reduce reduce,
                    const ScatterOptions& options) {
  return on_axis(context, data, indices, source, axis, reduce, options).to_new();
}

void index_reduce_inplace(Context& context, const Tensor& data, const Tensor& indices,
                          const Tensor& source, int64_t axis, stw_reduce reduce,
                          const ScatterOptions& options) {
  on_axis(context, data, indices, source, axis, reduce, options).in_place();
}

Tensor scatter_nd(Context& context, const Tensor& data, const Tensor& indices, const Tensor& source,
                  stw_reduce reduce, const ScatterOptions& options) {
  return at_coordinates(context, data, indices, source, reduce, options).to_new();
}

void scatter_nd_inplace(Context& context, const Tensor& data, const Tensor& indices,
                        const Tensor& source, stw_reduce reduce, const ScatterOptions& options) {
  at_coordinates(context, data, indices, source, reduce, options).in_place();
}

Tensor scatter_along_axis(Context& context, const Tensor& data, const Tensor& indices,
                          const Tensor& source, int64_t axis, stw_reduce reduce,
                          const ScatterOptions& options) {
  return along_axis(context, data, indices, source, axis, reduce, options, false).to_new();
}

void scatter_along_axis_inplace(Context& context, const Tensor& data, const Tensor& indices,
                                const Tensor& source, int64_t axis, stw_reduce reduce,
                                const ScatterOptions& options) {
  along_axis(context, data, indices, source, axis, reduce, options, true).in_place();
}

}  // namespace stw::ops
