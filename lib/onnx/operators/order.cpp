// Operators that sort, rank and count.

#include "onnx/operators/definition.hpp"

namespace stw::graph::onnx {
namespace {

Tensor top_k(const Call& call) {
  const auto [values, positions] =
      ops::top_k(call.context, call[0], {}, {}, call.integer(1, "k"), call.integer("axis", -1),
                 {.smallest = call.integer("largest", 1) == 0}, true, call.wants(1));
  call.give(1, positions);
  return values;
}

Tensor position_of(const Call& call, decltype(ops::argmax) extreme) {
  Context& context = call.context;
  const int64_t axis = call.axis(call[0], 0);
  const ops::ReductionOptions options = {call.integer("keepdims", 1)};
  if (call.integer("select_last_index") == 0) return extreme(context, call[0], axis, options);
  const Tensor reversed = ops::slice(context, call[0], axis, -1, INT64_MIN, -1);
  return ops::add_integer(context, ops::negate(context, extreme(context, reversed, axis, options)),
                          call[0].shape()[axis] - 1);
}

Tensor argmax(const Call& call) { return position_of(call, ops::argmax); }
Tensor argmin(const Call& call) { return position_of(call, ops::argmin); }

Tensor cumsum(const Call& call) {
  const Tensor sums = ops::cumsum(call.context, call[0], call.integer(1, "axis"),
                                  {call.integer("exclusive"), call.integer("reverse")});
  return ops::as_type(call.context, sums, call[0].dtype());
}

// For each slice along an axis, its place among the distinct ones in lexical order; and their
// counts.
std::array<Tensor, 2> group_slices(Context& context, const Tensor& data, int64_t axis) {
  const Shape& shape = data.shape();
  const int64_t slices = shape[axis];
  Axes order;
  for (int64_t other = 0; other < shape.ndim(); ++other) {
    if (other != axis) order.push_back(other);
  }
  const int64_t width = slices > 0 ? data.size() / slices : 0;
  const Tensor columns = ops::reshape(
      context, ops::transpose(context, data.detached(), order + Axes{axis}), {width, slices});
  const auto column = [&](int64_t place) {
    return ops::reshape(context, ops::slice(context, columns, 0, place, place + 1, 1), {slices});
  };
  auto groups = ops::unique(
      context, width > 0 ? column(0) : ops::full(context, STW_I64, {slices}, 0), true, true);
  const Tensor stride = ops::upload(context, STW_I64, {}, &slices);
  for (int64_t place = 1; place < width; ++place) {
    const Tensor keys = ops::add(context, ops::multiply(context, groups[1], stride),
                                 ops::unique(context, column(place), true, false)[1]);
    groups = ops::unique(context, keys, true, true);
  }
  return {groups[1], groups[2]};
}

Tensor unique(const Call& call) {
  Context& context = call.context;
  const bool flat = !call.bound.attributes.find("axis");
  const Tensor data = flat ? ops::as_shape(context, call[0], {call[0].size()}) : call[0];
  const int64_t axis = call.axis(data, 0);
  auto [inverse, counts] = group_slices(context, data, axis);
  Tensor firsts =
      ops::unsorted_segment_reduce(context, ops::positions(context, inverse.size()), inverse,
                                   counts.size(), STW_REDUCE_MIN, {}, false)[0];
  if (call.integer("sorted", 1) == 0) {
    const Tensor order = ops::argsort(context, firsts, 0);
    firsts = ops::take(context, firsts, order, 0);
    counts = ops::take(context, counts, order, 0);
    inverse = ops::take(context, ops::invert_permutation(context, order), inverse, 0);
  }
  call.give(1, firsts);
  call.give(2, inverse);
  call.give(3, counts);
  return ops::take(context, data, firsts, axis);
}

constexpr Definition kOrderOperators[] = {
    {"ArgMax data axis:int keepdims:int select_last_index:int", argmax},
    {"ArgMin data axis:int keepdims:int select_last_index:int", argmin},
    {"CumSum x #axis exclusive:int reverse:int", cumsum, Kind::kLikeFirst},
    {"TopK x #k axis:int largest:int sorted:int", top_k, Kind::kOther, 2},
    {"Unique x axis:int sorted:int", unique, Kind::kOther, 4},
};

}  // namespace

std::span<const Definition> order_operators() { return kOrderOperators; }

}  // namespace stw::graph::onnx
