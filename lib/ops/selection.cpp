#include "ops/selection.hpp"

namespace stw::ops {
namespace {

// The loop that turns indices into row numbers. `stw_locate_args` defines the fields.
struct Places {
  Shape shape;
  Strides strides;
  Strides steps;
  Shape limits;
  Strides coordinate_steps;
};

Tensor locate(Context& context, const Tensor& indices, const stw_index_rule& rule,
              const Places& places, const Subject& subject) {
  Tensor rows = context.allocate(STW_I64, places.shape);
  context.launch(stw_locate_args{indices_of(contiguous(context, indices), 0, rule),
                                 places.shape.ndim(), places.shape.data(), places.strides.data(),
                                 places.steps.data(), places.limits.ndim(), places.limits.data(),
                                 places.coordinate_steps.data(), rows.data<int64_t>()},
                 subject);
  return rows;
}

void require_batch(const Shape& data, const Shape& indices, int64_t batch_dims,
                   int64_t max_batch_dims) {
  if (batch_dims < 0 || batch_dims > max_batch_dims) {
    fail(STW_ERROR_SHAPE, "batch_dims", "batch_dims is ", batch_dims, ", outside [0, ",
         max_batch_dims, "] for shapes ", data, " and ", indices);
  }
  if (data.part(0, batch_dims) != indices.part(0, batch_dims)) {
    fail(STW_ERROR_SHAPE, "indices", "indices has shape ", indices, ", whose batch axes differ ",
         "from those of shape ", data);
  }
}

}  // namespace

stw_index_rule take_rule(const Context& context, stw_index_mode mode) {
  if (mode < STW_INDEX_RAISE || mode > STW_INDEX_FILL) {
    fail(STW_ERROR_ARGUMENT, "mode", "mode is ", mode, ", which is no index mode");
  }
  return {"indices", context.index_base, mode, 1, -1};
}

Tensor exact_row_numbers(Context& context, const Selection& selection, int64_t limit) {
  const Shape shape = {selection.indices.size()};
  return locate(context, selection.indices, selection.rule, {shape, {1}, {0}, {limit}, {1}}, {});
}

Tensor all_row_numbers(Context& context, const Selection& selection, const Shape& data) {
  const int64_t outer = data.count(0, selection.first);
  const int64_t rows = data.count(selection.first, selection.last);
  const int64_t each = selection.indices.size() / (selection.own_lists ? outer : 1);
  const Places places = {.shape = {outer, each},
                         .strides = {selection.own_lists ? each : 0, 1},
                         .steps = {rows, 0},
                         .limits = {rows},
                         .coordinate_steps = {1}};
  const Subject subject = {&selection.indices.shape(), &data, selection.first};
  return reshape(context, locate(context, selection.indices, selection.rule, places, subject),
                 {outer * each});
}

Tensor part_positions(Context& context, const Tensor& rows, int64_t parts) {
  const Places places = {.shape = {rows.size(), parts},
                         .strides = {1, 0},
                         .steps = {0, 1},
                         .limits = {INT64_MAX},
                         .coordinate_steps = {parts}};
  return reshape(context, locate(context, rows, kPositions, places, {}), {rows.size() * parts});
}

// Let q[i] be the position among axes 0 to i. Coordinate i is q[i] - q[i - 1] * shape[i], so the
// offset is a weighted sum of the q. An axis that is contiguous with the next one has weight 0.
Tensor strided_positions(Context& context, const Tensor& places, const Shape& shape,
                         const Strides& strides, int64_t offset) {
  Tensor sum = integer(context, offset);
  int64_t inner = 0;
  for (int64_t axis = shape.ndim() - 1, divisor = 1; axis >= 0; divisor *= shape[axis--]) {
    if (shape[axis] == 1) continue;
    const int64_t factor = strides[axis] - std::exchange(inner, strides[axis] * shape[axis]);
    if (factor == 0) continue;
    const Tensor q =
        divisor == 1 ? places : floor_divide(context, places, integer(context, divisor));
    sum = add(context, sum, factor == 1 ? q : multiply(context, q, integer(context, factor)));
  }
  return choose(context, add_integer(context, places, 1), sum, places);
}

Selection select_axis(Context& context, const Shape& data, const Tensor& indices, int64_t axis,
                      const stw_index_rule& rule, int64_t batch_dims) {
  const Shape& named = indices.shape();
  if (batch_dims != 0) require_batch(data, named, batch_dims, std::min(axis, named.ndim()));
  Selection selection = {.first = axis, .last = axis + 1, .rule = rule};
  selection.shape.append(data, 0, axis)
      .append(named, batch_dims, named.ndim())
      .append(data, axis + 1, data.ndim());
  if (batch_dims == 0) {
    selection.indices = contiguous(context, indices);
    return selection;
  }
  const int64_t between = data.count(batch_dims, axis);
  const int64_t each = named.count(batch_dims, named.ndim());
  const Places places = {.shape = {data.count(0, batch_dims), between, each},
                         .strides = {each, 0, 1},
                         .steps = {between * data[axis], data[axis], 0},
                         .limits = {data[axis]},
                         .coordinate_steps = {1}};
  selection.first = 0;
  selection.indices = locate(context, indices, rule, places, {&named, &data, axis});
  selection.rule = kPositions;
  return selection;
}

Selection select_coordinates(Context& context, const Shape& data, const Tensor& indices,
                             const stw_index_rule& rule, int64_t batch_dims) {
  require_axes(indices, "indices");
  const Shape& named = indices.shape();
  const int64_t depth = named.back();
  require_batch(data, named, batch_dims, std::min(data.ndim(), named.ndim() - 1));
  const int64_t last = batch_dims + depth;
  if (last > data.ndim()) {
    fail(STW_ERROR_SHAPE, "indices", "indices has shape ", named, ", with more coordinates than ",
         "the ", data.ndim() - batch_dims, " that shape ", data, " takes");
  }
  const Shape shape = named.part(0, named.ndim() - 1) + data.part(last, data.ndim());
  if (batch_dims == 0 && depth == 1) return {0, 1, contiguous(context, indices), rule, shape};

  const int64_t each = named.count(batch_dims, named.ndim() - 1);
  const Shape limits = data.part(batch_dims, last);
  const Places places = {.shape = {data.count(0, batch_dims), each},
                         .strides = {each * depth, depth},
                         .steps = {limits.count(), 0},
                         .limits = limits,
                         .coordinate_steps = contiguous_strides(limits)};
  return {0, last, locate(context, indices, rule, places, {&named, &data, batch_dims, depth}),
          kPositions, shape};
}

Selection select_along(Context& context, const Shape& data, const Tensor& indices, int64_t axis,
                       const stw_index_rule& rule, bool may_keep_lists) {
  require_ndim(indices, data.ndim(), "indices");
  const Shape& named = indices.shape();
  const Shape shape = broadcast(data.with(axis, 1), named.with(axis, 1)).with(axis, named[axis]);

  // Leave out the leading and trailing axes along which the indices are constant, so that an
  // expanded index still moves whole rows.
  const auto same_along = [&](int64_t other) {
    return indices.size() > 0 && shape[other] == data[other] &&
           (named[other] == 1 || indices.strides()[other] == 0);
  };
  int64_t first = 0;
  int64_t last = data.ndim();
  while (first < axis && same_along(first)) ++first;
  while (last > axis + 1 && same_along(last - 1)) --last;
  Shape varying = named;
  for (int64_t other = 0; other < data.ndim(); ++other) {
    if (other < first || other >= last) varying[other] = 1;
  }
  const Tensor distinct = contiguous(context, indices.with_layout(varying, indices.strides()));
  if (last == first + 1) return {first, last, distinct, rule, shape};
  // With many long lists, the kernel reads them directly, which saves turning them into row
  // numbers.
  constexpr int64_t kMinLists = 8;
  constexpr int64_t kMinListLength = 32;
  if (may_keep_lists && first == 0 && last == axis + 1 &&
      named.part(0, axis) == data.part(0, axis) && data.count(0, axis) >= kMinLists &&
      named[axis] >= kMinListLength && varying == named) {
    return {.first = axis,
            .last = last,
            .indices = distinct,
            .rule = rule,
            .shape = shape,
            .own_lists = true};
  }

  Places places = {.shape = shape.part(first, last),
                   .limits = {data[axis]},
                   .coordinate_steps = {data.count(axis + 1, last)}};
  for (int64_t other = first; other < last; ++other) {
    places.strides.push_back(named[other] == 1 ? 0 : distinct.strides()[other]);
    places.steps.push_back(other == axis || data[other] == 1 ? 0 : data.count(other + 1, last));
  }
  return {first, last, locate(context, distinct, rule, places, {&varying, &data, axis}), kPositions,
          shape};
}

}  // namespace stw::ops
