// Reductions over axes.

#include <cmath>

#include "onnx/operators/definition.hpp"
#include "onnx/operators/shapes.hpp"

namespace stw::graph::onnx {
namespace {

using Reduce = decltype(ops::sum);

bool reduces_nothing(const Call& call) {
  return call.integer("noop_with_empty_axes") != 0 && call.integers(1).empty();
}

bool keeps_axes(const Call& call) { return call.integer("keepdims", 1) != 0; }

Tensor over_axes(const Call& call, Reduce reduce, const Tensor& data, bool keep_axes) {
  return reduces_nothing(call) ? data
                               : reduce(call.context, data, call.integers(1).shape(), {keep_axes});
}

Tensor sum_of(const Call& call, const Tensor& data) {
  return over_axes(call, ops::sum, data, keeps_axes(call));
}

Tensor in_own_type(const Call& call, const Tensor& result) {
  return ops::as_type(call.context, result, call[0].dtype());
}

// The data, in a floating-point type that is wide enough for several steps.
Tensor widened(const Call& call) {
  const stw_dtype dtype = call[0].dtype();
  return ops::as_type(call.context, call[0],
                      is_floating(dtype) ? compute_type(dtype) : stw_dtype{STW_F64});
}

Tensor sum(const Call& call) { return in_own_type(call, sum_of(call, call[0])); }

Tensor product(const Call& call) {
  return in_own_type(call, over_axes(call, ops::prod, call[0], keeps_axes(call)));
}

Tensor mean(const Call& call) {
  const Tensor data = is_floating(call[0].dtype()) ? call[0] : widened(call);
  return in_own_type(call, over_axes(call, ops::mean, data, keeps_axes(call)));
}

// That of nothing is `worst`, or the nearest that the type holds.
Tensor extreme(const Call& call, Reduce reduce, const Tensor& data, bool keep_axes, double worst) {
  if (data.size() > 0 || reduces_nothing(call)) return over_axes(call, reduce, data, keep_axes);
  const double value = data.dtype() == STW_BOOL ? worst > 0 : worst;
  const Shape shape = reduced(data.shape(), call.integers(1), keep_axes);
  return ops::cast(call.context, ops::constant(call.context, STW_F64, shape, value), data.dtype());
}

Tensor minimum(const Call& call) {
  return extreme(call, ops::min, call[0], keeps_axes(call), INFINITY);
}
Tensor maximum(const Call& call) {
  return extreme(call, ops::max, call[0], keeps_axes(call), -INFINITY);
}

Tensor l1_norm(const Call& call) {
  return in_own_type(call, sum_of(call, ops::abs(call.context, call[0])));
}

Tensor sum_of_squares(const Call& call) {
  const Tensor data = ops::as_compute_type(call.context, call[0]);
  return in_own_type(call, sum_of(call, ops::multiply(call.context, data, data)));
}

Tensor l2_norm(const Call& call) {
  return in_own_type(call, call.root(sum_of(call, ops::square(call.context, widened(call)))));
}

Tensor log_sum(const Call& call) {
  return in_own_type(call, ops::log(call.context, sum_of(call, widened(call))));
}

Tensor log_sum_exp(const Call& call) {
  Context& context = call.context;
  const Tensor data = widened(call);
  const Tensor top = extreme(call, ops::max, data.detached(), true, -INFINITY);
  const Tensor finite = ops::less(context, ops::abs(context, top), call.like(top, INFINITY));
  const Tensor shift = ops::choose(context, finite, top, 0);
  const Tensor sums = sum_of(call, ops::exp(context, ops::subtract(context, data, shift)));
  return in_own_type(call, ops::add(context, ops::log(context, sums),
                                    ops::as_shape(context, shift, sums.shape())));
}

#define STW_REDUCTION(name, run) \
  { name " data #axes? keepdims:int noop_with_empty_axes:int", run, Kind::kReduction }

constexpr Definition kReductionOperators[] = {
    STW_REDUCTION("ReduceL1", l1_norm),     STW_REDUCTION("ReduceL2", l2_norm),
    STW_REDUCTION("ReduceLogSum", log_sum), STW_REDUCTION("ReduceLogSumExp", log_sum_exp),
    STW_REDUCTION("ReduceMax", maximum),    STW_REDUCTION("ReduceMean", mean),
    STW_REDUCTION("ReduceMin", minimum),    STW_REDUCTION("ReduceProd", product),
    STW_REDUCTION("ReduceSum", sum),        STW_REDUCTION("ReduceSumSquare", sum_of_squares),
};

}  // namespace

std::span<const Definition> reduction_operators() { return kReductionOperators; }

}  // namespace stw::graph::onnx
