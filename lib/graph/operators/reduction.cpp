// Reductions and selections whose axes or counts are tensors.

#include <cmath>

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

// Keeps the data's type. No `axes` means all of them, or none with `only_listed`. The min or max of
// nothing is an infinity, or the nearest that the type holds.
Tensor reduce_by(Context& context, const Tensor& data, const Tensor& axes, stw_reduce reduce,
                 bool keep_axes, bool only_listed) {
  const Axes along = Shape::of(HostIntegers(axes));
  if (only_listed && along.ndim() == 0) return data;
  const stw_dtype dtype = data.dtype();
  const bool extreme = reduce == STW_REDUCE_MIN || reduce == STW_REDUCE_MAX;
  if (extreme && data.size() == 0) {
    const double worst = reduce == STW_REDUCE_MIN ? INFINITY : dtype == STW_BOOL ? 0 : -INFINITY;
    const Shape shape = reduced_sizes(data.shape(), along, keep_axes);
    return ops::cast(context, ops::constant(context, STW_F64, shape, worst), dtype);
  }
  const auto function = reduce == STW_REDUCE_SUM    ? ops::sum
                        : reduce == STW_REDUCE_MEAN ? ops::mean
                        : reduce == STW_REDUCE_PROD ? ops::prod
                        : reduce == STW_REDUCE_MIN  ? ops::min
                                                    : ops::max;
  const bool divides_integers = reduce == STW_REDUCE_MEAN && !is_floating(dtype);
  const Tensor operand = divides_integers ? ops::cast(context, data, STW_F64) : data;
  return ops::as_type(context, function(context, operand, along, {keep_axes}), dtype);
}

Type reduce_by_type(const KnownOperands& in, size_t output) {
  const Type data = in[0];
  const auto axes = in.integers(1);
  const bool keep_axes = in.integer("keep_axes") != 0;
  if (!axes || !data.shape) return keep_axes ? rank_of_first(in, output) : Type{data.dtype};
  if (axes->ndim() == 0 && in.integer("only_listed") != 0) return data;
  return {data.dtype, reduced_sizes(*data.shape, *axes, keep_axes)};
}

Tensor cumsum_by(Context& context, const Tensor& data, const Tensor& axis, bool exclusive,
                 bool reverse) {
  const Tensor sums = ops::cumsum(context, data, read_index(axis, "axis"), {exclusive, reverse});
  return ops::as_type(context, sums, data.dtype());
}

std::array<Tensor, 2> top_k_by(Context& context, const Tensor& data, const Tensor& k, int64_t axis,
                               bool smallest, bool want_positions) {
  return ops::top_k(context, data, {}, {}, read_index(k, "k"), axis, {.smallest = smallest}, true,
                    want_positions);
}

Type top_k_by_type(const KnownOperands& in, size_t output) {
  Type type = in[0];
  if (output == 1) type.dtype = STW_I64;
  if (type.shape) (*type.shape)[resolve_axis(in.integer("axis"), *type.shape)] = kUnknownSize;
  return type;
}

constexpr Parameter kReduceBy[] = {kData,
                                   {"axes", kHost, kOptional},
                                   {"reduce", kInteger},
                                   {"keep_axes", kInteger},
                                   {"only_listed", kInteger},
                                   kOut};
constexpr Parameter kCumsumBy[] = {
    kData, {"axis", kHost}, {"exclusive", kInteger}, {"reverse", kInteger}, kOut};
constexpr Parameter kTopKBy[] = {
    kData, {"k", kHost}, kAxis, {"smallest", kInteger}, kOut, {"positions", kOutput, kOptional}};

constexpr GraphOperator kReductionOperators[] = {
    graph_operator<reduce_by>("reduce_by", kReduceBy, reduce_by_type, kView),
    graph_operator<cumsum_by>("cumsum_by", kCumsumBy, like_first),
    graph_operator<top_k_by>("top_k_by", kTopKBy, top_k_by_type),
};

}  // namespace

std::span<const GraphOperator> reduction_operators() { return kReductionOperators; }

}  // namespace stw::graph
