// Gathers and scatters whose indices may cover only a corner of the data, and distinct slices.

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

// The first axis but `axis` along which `indices` is shorter than `data`, or -1.
int64_t short_axis(Context& context, const Tensor& data, const Tensor& indices, int64_t axis) {
  ops::require_ndim(indices, data.ndim(), "indices");
  for (int64_t other = 0; other < data.ndim(); ++other) {
    if (other == axis || indices.shape()[other] == data.shape()[other]) continue;
    context.pin_sizes();
    if (indices.shape()[other] < data.shape()[other]) return other;
    fail(STW_ERROR_SHAPE, "indices", "indices has shape ", indices.shape(), ", which passes shape ",
         data.shape(), " along axis ", other);
  }
  return -1;
}

// As `take_along_axis`, but it leaves out what lies past the indices, and broadcasts nothing.
Tensor take_within(Context& context, const Tensor& data, const Tensor& indices, int64_t axis) {
  axis = resolve_axis(axis, data.shape());
  Tensor corner = data;
  for (int64_t other = 0; (other = short_axis(context, corner, indices, axis)) >= 0;)
    corner = ops::slice(context, corner, other, 0, indices.shape()[other], 1);
  return ops::take_along_axis(context, corner, indices, axis);
}

Type take_within_type(const KnownOperands& in, size_t /*output*/) {
  return {in[0].dtype, in[1].shape};
}

// Likewise for `scatter_along_axis`.
Tensor scatter_within(Context& context, const Tensor& data, const Tensor& indices,
                      const Tensor& source, int64_t axis, stw_reduce reduce) {
  axis = resolve_axis(axis, data.shape());
  ops::require_shape(source, indices.shape(), "updates");
  const int64_t other = short_axis(context, data, indices, axis);
  if (other < 0) return ops::scatter_along_axis(context, data, indices, source, axis, reduce);
  const int64_t reached = indices.shape()[other];
  const Tensor corner = ops::slice(context, data, other, 0, reached, 1);
  const Tensor parts[] = {scatter_within(context, corner, indices, source, axis, reduce),
                          ops::slice(context, data, other, reached, data.shape()[other], 1)};
  return ops::concat(context, parts, other);
}

// Groups the equal slices along an axis, in lexical order. Gives the first slice of each group, the
// group of each slice, and each group's size.
std::array<Tensor, 3> group_slices(Context& context, const Tensor& data, int64_t axis) {
  const Shape& shape = data.shape();
  axis = resolve_axis(axis, shape);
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
  const Tensor stride = ops::integer(context, slices);
  for (int64_t place = 1; place < width; ++place) {
    const Tensor keys = ops::add(context, ops::multiply(context, groups[1], stride),
                                 ops::unique(context, column(place), true, false)[1]);
    groups = ops::unique(context, keys, true, true);
  }
  groups[0] = ops::unsorted_segment_reduce(context, ops::positions(context, slices), groups[1],
                                           groups[2].size(), STW_REDUCE_MIN, {}, false)[0];
  return groups;
}

Type group_slices_type(const KnownOperands& /*in*/, size_t /*output*/) {
  return {STW_I64, Shape{kUnknownSize}};
}

constexpr Parameter kTakeWithin[] = {kData, {"indices", kIndices}, kAxis, kOut};
constexpr Parameter kScatterWithin[] = {kData, {"indices", kIndices}, {"source", kTensor},
                                        kAxis, {"reduce", kInteger},  kOut};
constexpr Parameter kGroupSlices[] = {
    kData, kAxis, {"firsts", kOutput}, {"groups", kOutput}, {"counts", kOutput}};

constexpr GraphOperator kIndexingOperators[] = {
    graph_operator<take_within>("take_within", kTakeWithin, take_within_type),
    graph_operator<scatter_within>("scatter_within", kScatterWithin, like_first),
    graph_operator<group_slices>("group_slices", kGroupSlices, group_slices_type, kDataDependent),
};

}  // namespace

std::span<const GraphOperator> indexing_operators() { return kIndexingOperators; }

}  // namespace stw::graph
