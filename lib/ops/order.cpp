#include <cmath>

#include "ops/exclusions.hpp"
#include "ops/selection.hpp"

namespace stw::ops {
namespace {

// The data, made contiguous with one axis moved to the end, since the kernels work along the last
// axis.
class AlongAxis {
 public:
  AlongAxis(Context& context, const Tensor& data, int64_t axis)
      : context_(context), axis_(resolve_axis(axis, data.shape())) {
    Axes axes;
    for (int64_t other = 0; other < data.ndim(); ++other) {
      if (other != axis_) axes.push_back(other);
      back_.push_back(other == axis_ ? data.ndim() - 1 : axes.ndim() - 1);
    }
    axes.push_back(axis_);
    const RecordingScope unrecorded(context, false);
    rows_ = contiguous(context, is_last() ? data : transpose(context, data, axes));
  }

  int64_t axis() const { return axis_; }
  const Shape& shape() const { return rows_.shape(); }

  stw_ordering ordering(stw_bool descending, stw_bool nan_last) const {
    return {rows_.dtype(), shape().count(0, rows_.ndim() - 1), shape().back(), descending, nan_last,
            rows_.data()};
  }

  Tensor order(const SortOptions& options, int64_t base) const {
    Tensor out = context_.allocate(STW_I64, shape());
    context_.launch(
        stw_sort_args{ordering(options.descending, options.nan_last), base, out.data<int64_t>()});
    return out;
  }

  Tensor sorted(const SortOptions& options) const {
    Tensor out = context_.allocate(rows_.dtype(), shape());
    context_.launch(stw_sort_args{.ordering = ordering(options.descending, options.nan_last),
                                  .out = out.data(),
                                  .values = 1});
    return out;
  }

  Tensor moved_back(const Tensor& result) const {
    return is_last() ? result : contiguous(context_, transpose(context_, result, back_));
  }

 private:
  bool is_last() const { return axis_ == back_.ndim() - 1; }

  Context& context_;
  int64_t axis_;
  Axes back_;
  Tensor rows_;
};

Tensor invert(Context& context, const Tensor& permutation, const stw_index_rule& rule) {
  const Shape& shape = permutation.shape();
  Tensor out = context.allocate(permutation.dtype(), shape);
  context.launch(stw_invert_args{indices_of(contiguous(context, permutation), shape.back(), rule),
                                 shape.count(0, shape.ndim() - 1), context.index_base, out.data()},
                 {&shape});
  return out;
}

}  // namespace

Tensor sorting_order(Context& context, const Tensor& data) {
  return AlongAxis(context, data, -1).order({}, 0);
}

Tensor sort(Context& context, const Tensor& data, int64_t axis, const SortOptions& options) {
  const AlongAxis rows(context, data, axis);
  if (!wants_gradient(context, data)) return rows.moved_back(rows.sorted(options));
  const Tensor order = rows.moved_back(rows.order(options, 0));
  return gather(context, data, select_along(context, data.shape(), order, rows.axis()));
}

Tensor argsort(Context& context, const Tensor& data, int64_t axis, const SortOptions& options) {
  const AlongAxis rows(context, data, axis);
  return rows.moved_back(rows.order(options, context.index_base));
}

Tensor rank(Context& context, const Tensor& data, int64_t axis, const SortOptions& options) {
  const AlongAxis rows(context, data, axis);
  const stw_index_rule rule = {"order", 0, STW_INDEX_RAISE, 0, -1};
  return rows.moved_back(invert(context, rows.order(options, 0), rule));
}

std::array<Tensor, 2> top_k(Context& context, const Tensor& data, const Tensor& excluded,
                            const Tensor& excluded_offsets, int64_t k, int64_t axis,
                            const TopKOptions& options, bool want_values, bool want_positions) {
  require_count(k, "k");
  if (excluded_offsets && !excluded) {
    fail(STW_ERROR_ARGUMENT, "excluded", "excluded is null, and excluded_offsets is not");
  }
  const AlongAxis rows(context, data, axis);
  Tensor best = context.allocate(STW_I64, rows.shape().with(data.ndim() - 1, k));
  stw_top_k_args args = {.ordering = rows.ordering(!options.smallest, options.nan_last),
                         .k = k,
                         .out = best.data<int64_t>()};
  const Tensor listed = contiguous(context, excluded);
  Segments lists;
  if (listed) {
    lists = exclusion_lists(context, listed, excluded_offsets, args.ordering.rows);
    args.excluded = indices_of(listed, args.ordering.length, id_rule(context, "excluded"));
    args.lists = lists.described();
  }
  context.launch(args, {listed ? &listed.shape() : nullptr, &data.shape(), rows.axis()});
  best = rows.moved_back(best);
  const double worst = options.smallest ? HUGE_VAL : data.dtype() == STW_BOOL ? 0 : -HUGE_VAL;
  return {want_values
              ? gather(context, data, select_along(context, data.shape(), best, rows.axis()), worst)
              : Tensor(),
          want_positions ? add_integer(context, best, context.index_base) : Tensor()};
}

Tensor invert_permutation(Context& context, const Tensor& permutation) {
  require_axes(permutation, "permutation");
  return invert(context, permutation, id_rule(context, "permutation"));
}

std::array<Tensor, 3> unique(Context& context, const Tensor& data, bool want_inverse,
                             bool want_counts) {
  const int64_t size = data.size();
  const Tensor flat = as_shape(context, data, {size});
  const Tensor order = sorting_order(context, flat);
  const Tensor sorted = rows_at(context, flat.detached(), order);
  const auto part = [&](const Tensor& list, int64_t start, int64_t stop) {
    return slice(context, list, 0, start, stop, 1);
  };
  const Tensor pieces[] = {constant(context, STW_BOOL, {std::min<int64_t>(size, 1)}, 1),
                           map(context, STW_MAP_DIFFERS, data.dtype(),
                               {part(sorted, 1, size), part(sorted, 0, -1)}, STW_BOOL)};
  const Tensor is_new = concat(context, pieces, 0);
  const Tensor starts = true_positions(context, is_new);

  std::array<Tensor, 3> results = {rows_at(context, flat, rows_at(context, order, starts))};
  if (want_inverse) {
    const Tensor groups = add_integer(context, cumsum(context, is_new, 0), context.index_base - 1);
    const Selection places = select_axis(context, {size}, order, 0);
    results[1] = reshape(context, scatter(context, groups, places, groups, {}), data.shape());
  }
  if (want_counts) {
    const Tensor bounds[] = {starts, upload(context, STW_I64, {1}, &size)};
    results[2] = subtract(context, part(concat(context, bounds, 0), 1, size + 1), starts);
  }
  return results;
}

Tensor bincount(Context& context, const Tensor& ids, const Tensor& weights, int64_t bins) {
  if (weights) require_shape(weights, ids.shape(), "weights");
  if (bins == -1) {
    const int64_t largest = ids.size() > 0 ? read_integer(max(context, ids, {})) : -1;
    bins = std::max<int64_t>(std::min(largest, INT64_MAX - 1) + (1 - context.index_base), 0);
  }
  require_count(bins, "bins");
  const Tensor addends = weights ? as_type(context, weights, sum_type(weights.dtype()))
                                 : constant(context, STW_I64, ids.shape(), 1);
  return scatter_sum(context, {bins}, select_axis(context, {bins}, ids, 0, id_rule(context, "ids")),
                     addends);
}

Tensor searchsorted(Context& context, const Tensor& sorted, const Tensor& values,
                    const SearchsortedOptions& options) {
  require_axes(sorted, "sorted");
  require_type(values, sorted.dtype(), "values");
  const int64_t last = sorted.ndim() - 1;
  if (last > 0) {
    require_ndim(values, sorted.ndim(), "values");
    require_shape(values, sorted.shape().with(last, values.shape().back()), "values");
  }
  const AlongAxis rows(context, sorted, last);
  Tensor out = context.allocate(STW_I64, values.shape());
  context.launch(stw_searchsorted_args{rows.ordering(0, 0), contiguous(context, values).data(),
                                       values.shape().count(last, values.ndim()), options.right,
                                       context.index_base, out.data<int64_t>()});
  return out;
}

}  // namespace stw::ops
