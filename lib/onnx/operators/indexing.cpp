// Gathers and scatters.

#include "onnx/operators/definition.hpp"

namespace stw::graph::onnx {
namespace {

Tensor gather(const Call& call) {
  if (call[0].is_encoded() && call.axis(call[0], 0) == 0) {
    return ops::embedding(call.context, call[0], call.indices(1));
  }
  return ops::take(call.context, call[0], call.indices(1), call.integer("axis"));
}

Tensor gather_nd(const Call& call) {
  return ops::gather_nd(call.context, call[0], call.indices(1),
                        {.batch_dims = call.integer("batch_dims")});
}

// The first axis but `axis` along which `indices` stops short of `data`, or -1. ONNX leaves the
// rest of such an axis out, where Strewn would broadcast.
int64_t short_axis(const Tensor& data, const Tensor& indices, int64_t axis) {
  ops::require_ndim(indices, data.ndim(), "indices");
  for (int64_t other = 0; other < data.ndim(); ++other) {
    if (other == axis || indices.shape()[other] == data.shape()[other]) continue;
    if (indices.shape()[other] < data.shape()[other]) return other;
    fail(STW_ERROR_SHAPE, "indices", "indices has shape ", indices.shape(), ", which passes shape ",
         data.shape(), " along axis ", other);
  }
  return -1;
}

Tensor gather_elements(const Call& call) {
  const Tensor& indices = call.indices(1);
  Tensor data = call[0];
  const int64_t axis = call.axis(data, 0);
  for (int64_t other = 0; (other = short_axis(data, indices, axis)) >= 0;) {
    data = ops::slice(call.context, data, other, 0, indices.shape()[other], 1);
  }
  return ops::take_along_axis(call.context, data, indices, axis);
}

stw_reduce reduction(const Call& call) {
  constexpr stw_reduce kReductions[] = {STW_REDUCE_NONE, STW_REDUCE_SUM, STW_REDUCE_PROD,
                                        STW_REDUCE_MIN, STW_REDUCE_MAX};
  return kReductions[call.choice("reduction", {"none", "add", "mul", "min", "max"})];
}

Tensor scatter_within(const Call& call, const Tensor& data, int64_t axis) {
  Context& context = call.context;
  const Tensor& indices = call.indices(1);
  const int64_t other = short_axis(data, indices, axis);
  if (other < 0)
    return ops::scatter_along_axis(context, data, indices, call[2], axis, reduction(call));
  const int64_t reached = indices.shape()[other];
  const Tensor parts[] = {
      scatter_within(call, ops::slice(context, data, other, 0, reached, 1), axis),
      ops::slice(context, data, other, reached, data.shape()[other], 1)};
  return ops::concat(context, parts, other);
}

Tensor scatter_elements(const Call& call) {
  ops::require_shape(call[2], call[1].shape(), "updates");
  return scatter_within(call, call[0], call.axis(call[0], 0));
}

Tensor scatter_nd(const Call& call) {
  return ops::scatter_nd(call.context, call[0], call.indices(1), call[2], reduction(call));
}

// One number for each place along `axis`, to broadcast over `data`.
Tensor one_for_each(const Call& call, const Tensor& numbers, const Tensor& data, int64_t axis,
                    const char* argument) {
  ops::require_shape(numbers, {data.shape()[axis]}, argument);
  return ops::reshape(call.context, ops::as_type(call.context, numbers, STW_I64),
                      Shape::filled(data.ndim(), 1).with(axis, numbers.size()));
}

Tensor tensor_scatter(const Call& call) {
  const Tensor& cache = call[0];
  const int64_t axis = call.axis(cache, -2);
  ops::require_ndim(call[1], cache.ndim(), "update");
  Tensor places = call.positions_along(axis, cache.ndim(), call[1].shape()[axis]);
  if (call[2]) {
    places = ops::add(call.context, places,
                      one_for_each(call, call.indices(2), cache, 0, "write_indices"));
  }
  const bool circular = call.choice("mode", {"linear", "circular"}) == 1;
  return ops::scatter_along_axis(call.context, cache, places, call[1], axis, STW_REDUCE_NONE,
                                 {.mode = circular ? STW_INDEX_WRAP : STW_INDEX_RAISE});
}

Tensor reverse_sequence(const Call& call) {
  Context& context = call.context;
  const Tensor& data = call[0];
  const int64_t time = resolve_axis(call.integer("time_axis", 0), data.shape());
  const int64_t batch = resolve_axis(call.integer("batch_axis", 1), data.shape());
  const Tensor lengths = one_for_each(call, call.indices(1), data, batch, "sequence_lens");
  const Tensor steps = call.positions_along(time, data.ndim(), data.shape()[time]);
  const Tensor mirrored = ops::add_integer(context, ops::subtract(context, lengths, steps), -1);
  return ops::take_along_axis(
      context, data, ops::where(context, ops::less(context, steps, lengths), mirrored, steps),
      time);
}

Tensor compress(const Call& call) {
  Context& context = call.context;
  ops::require_type(call[1], STW_BOOL, "condition");
  ops::require_ndim(call[1], 1, "condition");
  const bool flat = !call.bound.attributes.find("axis");
  return ops::take(context, flat ? ops::as_shape(context, call[0], {call[0].size()}) : call[0],
                   ops::true_positions(context, call[1]), call.integer("axis"));
}

Tensor nonzero(const Call& call) {
  return ops::transpose(call.context, ops::nonzero(call.context, call[0]), {});
}

Tensor one_hot(const Call& call) {
  Context& context = call.context;
  const int64_t depth = call.integer(1, "depth");
  ops::require_count(depth, "depth");
  ops::require_shape(call[2], {2}, "values");
  const Shape& shape = call[0].shape();
  const int64_t axis = resolve_axis(call.integer("axis", -1), shape + Shape{depth});
  const Tensor indices =
      ops::reshape(context, ops::as_type(context, call[0], STW_I64),
                   shape.part(0, axis) + Shape{1} + shape.part(axis, shape.ndim()));
  const Tensor classes = call.positions_along(axis, indices.ndim(), depth);
  const Tensor hot =
      ops::logical_or(context, ops::equal(context, indices, classes),
                      ops::equal(context, indices, ops::add_integer(context, classes, -depth)));
  return ops::where(context, hot, ops::slice(context, call[2], 0, 1, 2, 1),
                    ops::slice(context, call[2], 0, 0, 1, 1));
}

constexpr Definition kIndexingOperators[] = {
    {"Compress input condition axis:int", compress},
    {"Gather data indices axis:int", gather, Kind::kMovement},
    {"GatherElements data indices axis:int", gather_elements},
    {"GatherND data indices batch_dims:int", gather_nd},
    {"NonZero x", nonzero},
    {"OneHot indices #depth values axis:int", one_hot},
    {"ReverseSequence input sequence_lens batch_axis:int time_axis:int", reverse_sequence,
     Kind::kLikeFirst},
    {"Scatter data indices updates axis:int", scatter_elements, Kind::kLikeFirst},
    {"ScatterElements data indices updates axis:int reduction:string", scatter_elements,
     Kind::kLikeFirst},
    {"ScatterND data indices updates reduction:string", scatter_nd, Kind::kLikeFirst},
    {"TensorScatter past_cache update write_indices? axis:int mode:string", tensor_scatter,
     Kind::kLikeFirst},
};

}  // namespace

std::span<const Definition> indexing_operators() { return kIndexingOperators; }

}  // namespace stw::graph::onnx
