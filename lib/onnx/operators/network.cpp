// The layers of dense networks.

#include "onnx/operators/batch_norm.hpp"
#include "onnx/operators/definition.hpp"
#include "onnx/operators/shapes.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

Tensor matmul(const Call& call) { return ops::matmul(call.context, call[0], call[1]); }

Tensor gemm(const Call& call) {
  Context& context = call.context;
  const auto factor = [&](size_t input, const char* name, const char* flag) {
    ops::require_ndim(call[input], 2, name);
    return call.integer(flag) ? ops::transpose(context, call[input], {}) : call[input];
  };
  const auto scaled = [&](const Tensor& data, const char* name) {
    const double scale = call.real(name, 1);
    return scale == 1 ? data : ops::multiply(context, data, call.like(data, scale));
  };
  Tensor out =
      scaled(ops::matmul(context, factor(0, "a", "transA"), factor(1, "b", "transB")), "alpha");
  if (!call[2] || call.real("beta", 1) == 0) return out;
  return ops::add(context, out,
                  ops::broadcast_to(context, scaled(call[2], "beta"), out.shape(), "c"));
}

// The axes from `axis` on as one.
Tensor merged_from(const Call& call, int64_t axis) {
  const Shape& shape = call[0].shape();
  return ops::as_shape(call.context, call[0],
                       shape.part(0, axis) + Shape{shape.count(axis, shape.ndim())});
}

Tensor shares(const Call& call, decltype(ops::softmax) function) {
  if (call.bound.opset >= kFirstSoftmaxAlongOneAxis)
    return function(call.context, call[0], call.axis(call[0], -1));
  const Tensor rows = function(call.context, merged_from(call, call.axis(call[0], 1)), -1);
  return ops::as_shape(call.context, rows, call[0].shape());
}

Tensor softmax(const Call& call) { return shares(call, ops::softmax); }
Tensor log_softmax(const Call& call) { return shares(call, ops::log_softmax); }

// Of the data from the node's axis on, with those axes kept.
Tensor trailing_mean(const Call& call, const Tensor& data) {
  Axes axes;
  for (int64_t axis = call.axis(data, -1); axis < data.ndim(); ++axis) axes.push_back(axis);
  return ops::mean(call.context, data, axes, {true});
}

Tensor inverse_root(const Call& call, const Tensor& variance) {
  Context& context = call.context;
  const Tensor padded =
      ops::add(context, variance, call.like(variance, call.real("epsilon", 1e-5)));
  return ops::reciprocal(context, ops::sqrt(context, padded));
}

Tensor layer_norm(const Call& call) {
  Context& context = call.context;
  const Tensor& data = call[0];
  if (call.wants(1)) {
    const Tensor stashed = ops::as_type(context, data, dtype_of(call.integer("stash_type", 1)));
    const Tensor mean = trailing_mean(call, stashed);
    call.give(1, mean);
    call.give(2, inverse_root(
                     call, trailing_mean(
                               call, ops::square(context, ops::subtract(context, stashed, mean)))));
  }
  const Tensor rows = ops::layer_norm(context, merged_from(call, call.axis(data, -1)), {}, {},
                                      {call.real("epsilon", 1e-5)});
  const Tensor scaled = ops::multiply(context, ops::as_shape(context, rows, data.shape()),
                                      ops::broadcast_to(context, call[1], data.shape(), "scale"));
  return call[2]
             ? ops::add(context, scaled, ops::broadcast_to(context, call[2], data.shape(), "bias"))
             : scaled;
}

Tensor rms_norm(const Call& call) {
  Context& context = call.context;
  const Tensor data = ops::as_compute_type(context, call[0]);
  const Tensor normal = ops::multiply(
      context, data, inverse_root(call, trailing_mean(call, ops::square(context, data))));
  return ops::multiply(context, ops::as_type(context, normal, call[1].dtype()), call[1]);
}

Tensor lp_norm(const Call& call) {
  Context& context = call.context;
  const int64_t axis = call.axis(call[0], -1);
  const int64_t order = call.integer("p", 2);
  ops::require_among(order, 1, 2, "p");
  const Tensor data = ops::as_compute_type(context, call[0]);
  const Tensor sums = ops::sum(
      context, order == 1 ? ops::abs(context, data) : ops::square(context, data), {axis}, {true});
  const Tensor safe = ops::choose(context, ops::differs(context, sums, 0), sums, 1);
  return ops::as_type(context,
                      ops::divide(context, data, order == 1 ? safe : ops::sqrt(context, safe)),
                      call[0].dtype());
}

Tensor dropout(const Call& call) {
  Context& context = call.context;
  const Tensor& data = call[0];
  const bool training = (context.training || call.integer(kOnRequestAttribute)) &&
                        call.setting(2) && call.integer(2, "training_mode") != 0;
  const double rate = !training ? 0 : call.setting(1) ? number_in(call.setting(1), "ratio") : 0.5;
  if (!call.wants(1)) return rate == 0 ? data : ops::dropout(context, data, rate);
  const Tensor ones = ops::constant(context, data.dtype(), data.shape(), 1);
  const Tensor factors = rate == 0 ? ops::copy(context, ones) : ops::dropout(context, ones, rate);
  constexpr int64_t kFirstWithBoolMask = 10;
  call.give(1, call.bound.opset < kFirstWithBoolMask ? factors : ops::differs(context, factors, 0));
  return ops::multiply(context, data, factors);
}

constexpr Kind kSame = Kind::kLikeFirst;

constexpr Definition kNetworkOperators[] = {
    {"BatchNormalization x scale bias mean variance epsilon:float momentum:float training_mode:int",
     batch_norm, kSame, 3, 7},
    {"Dropout data #ratio? #training_mode? seed:int", dropout, kSame, 2, 7},
    {"Einsum inputs* equation:string!", einsum},
    {"Gemm a b c? alpha:float beta:float transA:int transB:int broadcast:int", gemm},
    {"LayerNormalization x scale bias? axis:int epsilon:float stash_type:type", layer_norm, kSame,
     3},
    {"LogSoftmax input axis:int", log_softmax, kSame},
    {"LpNormalization input axis:int p:int", lp_norm, kSame},
    {"MatMul a b", matmul},
    {"RMSNormalization x scale axis:int epsilon:float stash_type:type", rms_norm},
    {"Softmax input axis:int", softmax, kSame},
};

}  // namespace

std::span<const Definition> network_operators() { return kNetworkOperators; }

}  // namespace stw::graph::onnx
