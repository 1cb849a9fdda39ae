// Elementwise operators that choose their work by the operands' types, and forms of the table's
// operators whose gradients stay finite where PyTorch's do.

#include <cmath>

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

Tensor scalar_of(Context& context, const Tensor& like, double value) {
  return ops::scalar(context, like.dtype(), value);
}

Tensor cast_like(Context& context, const Tensor& data, const Tensor& other) {
  return ops::as_type(context, data, other.dtype());
}

// To a type that is wide enough for several steps: f32, f64 or i64, or f64 in place of i64.
Tensor widen(Context& context, const Tensor& data, bool to_floating) {
  return ops::as_type(context, data, widened_type(data.dtype(), to_floating));
}

Type retyped(const KnownOperands& in, size_t /*output*/) { return {0, in[0].shape}; }

Type broadcast_type(const KnownOperands& in, size_t /*output*/) {
  const Type a = in[0], b = in[1];
  return {a.dtype,
          a.shape && b.shape ? broadcast_sizes(*a.shape, *b.shape) : std::optional<Shape>()};
}

// What is left when the quotient of integers is rounded toward zero.
Tensor truncated_remainder(Context& context, const Tensor& a, const Tensor& b) {
  const Tensor zero = scalar_of(context, a, 0);
  const Tensor floored = ops::remainder(context, a, b);
  const Tensor overshot = ops::logical_and(
      context, ops::differs(context, floored, 0),
      ops::not_equal(context, ops::less(context, a, zero), ops::less(context, b, zero)));
  return ops::where(context, overshot, ops::subtract(context, floored, b), floored);
}

// As in C: a quotient of integers is rounded toward zero.
Tensor truncated_divide(Context& context, const Tensor& a, const Tensor& b) {
  if (is_floating(a.dtype())) return ops::divide(context, a, b);
  return ops::floor_divide(context, ops::subtract(context, a, truncated_remainder(context, a, b)),
                           b);
}

// C's remainder. That of floats is taken on the host, since no formula with a rounded quotient is
// exact.
Tensor exact_remainder(Context& context, const Tensor& a, const Tensor& b) {
  if (!is_floating(a.dtype())) return truncated_remainder(context, a, b);
  ops::require_type(b, a.dtype(), "b");
  const Shape shape = broadcast(a.shape(), b.shape());
  const auto on_host = [&](const Tensor& operand) {
    return ops::contiguous_on_host(ops::expand(context, operand.detached(), shape), STW_F64);
  };
  const Tensor x = on_host(a);
  const Tensor y = on_host(b);
  Vector<double> left(x.size());
  std::transform(x.data<double>(), x.data<double>() + x.size(), y.data<double>(), left.begin(),
                 [](double first, double second) { return std::fmod(first, second); });
  Tensor out = ops::as_type(context, ops::upload(context, STW_F64, shape, left.data()), a.dtype());
  if (!ops::wants_gradient(context, a, b)) return out;
  const Tensor removed = ops::subtract(context, out, a.detached());
  const Tensor derivative = ops::round(context, ops::divide(context, removed, b.detached()));
  ops::record(out, {a, b}, [derivative = ops::Saved(derivative)](ops::Backward& back) {
    if (back.wants(0)) ops::give_summed(back, 0, back.incoming);
    if (back.wants(1))
      ops::give_summed(back, 1, ops::multiply(back.context, back.incoming, derivative.get()));
  });
  return out;
}

// The data, broadcast with the mask. It gets no gradient, not even NaN, where that is not `kept`.
Tensor gate_gradient(Context& context, const Tensor& data, const Tensor& mask, bool kept) {
  if (!ops::wants_gradient(context, data))
    return ops::expand(context, data, broadcast(data.shape(), mask.shape()));
  return kept ? ops::choose(context, mask, data, data.detached())
              : ops::choose(context, mask, data.detached(), data);
}

// Its gradient at 0 is 0. Norms are exported as roots of sums, and in PyTorch the norm of a zero
// vector has no gradient.
Tensor safe_sqrt(Context& context, const Tensor& data) {
  if (!ops::wants_gradient(context, data)) return ops::sqrt(context, data);
  return ops::sqrt(context, gate_gradient(context, data, ops::differs(context, data, 0), true));
}

// Likewise for any exponent below 1. The operands may have any two numeric types.
Tensor safe_power(Context& context, const Tensor& a, const Tensor& b) {
  const stw_dtype working =
      a.dtype() == b.dtype() && is_floating(a.dtype()) ? a.dtype() : stw_dtype{STW_F64};
  Tensor base = ops::as_type(context, a, working);
  const Tensor exponent = ops::as_type(context, b, working);
  if (ops::wants_gradient(context, base)) {
    const Tensor no_root = ops::greater_equal(context, exponent, scalar_of(context, exponent, 1));
    const Tensor finite = ops::logical_or(context, ops::differs(context, base, 0), no_root);
    base = gate_gradient(context, base, finite, true);
  }
  return ops::as_type(context, ops::power(context, base, exponent), a.dtype());
}

// Drops out if `enabled` is true and the run trains, or in any run with `in_serving`. The second
// result holds the factor of each element.
std::array<Tensor, 2> dropout_if(Context& context, const Tensor& data, const Tensor& rate,
                                 const Tensor& enabled, bool in_serving, bool want_factors) {
  const bool drops = (context.training || in_serving) && read_number(enabled, "training_mode") != 0;
  const double share = drops ? read_number(rate, "ratio") : 0;
  if (!want_factors) return {share == 0 ? data : ops::dropout(context, data, share)};
  const Tensor ones = ops::constant(context, data.dtype(), data.shape(), 1);
  const Tensor factors = share == 0 ? ops::copy(context, ones) : ops::dropout(context, ones, share);
  return {ops::multiply(context, data, factors), factors};
}

constexpr Parameter kOne[] = {kData, kOut};
constexpr Parameter kTwo[] = {{"a", kTensor}, {"b", kTensor}, kOut};
constexpr Parameter kCastLike[] = {kData, {"other", kTable}, kOut};
constexpr Parameter kWiden[] = {kData, {"to_floating", kInteger}, kOut};
constexpr Parameter kGateGradient[] = {kData, {"mask", kTensor}, {"kept", kInteger}, kOut};
constexpr Parameter kMaskedSoftmax[] = {kData, kAxis, {"any_nan", kInteger}, kOut};
constexpr Parameter kDropoutIf[] = {kData,
                                    {"rate", kHost},
                                    {"enabled", kHost},
                                    {"in_serving", kInteger},
                                    kOut,
                                    {"factors", kOutput, kOptional}};

constexpr GraphOperator kArithmeticOperators[] = {
    graph_operator<cast_like>("cast_like", kCastLike, retyped, kView),
    graph_operator<widen>("widen", kWiden, retyped, kView),
    graph_operator<truncated_divide>("truncated_divide", kTwo, broadcast_type),
    graph_operator<exact_remainder>("fmod", kTwo, broadcast_type, kDataDependent),
    graph_operator<gate_gradient>("gate_gradient", kGateGradient, broadcast_type, kView),
    graph_operator<safe_sqrt>("safe_sqrt", kOne, like_first),
    graph_operator<safe_power>("safe_power", kTwo, broadcast_type),
    graph_operator<ops::masked_softmax>("masked_softmax", kMaskedSoftmax, like_first),
    graph_operator<dropout_if>("dropout_if", kDropoutIf, like_first, kView | kRandom),
};

}  // namespace

std::span<const GraphOperator> arithmetic_operators() { return kArithmeticOperators; }

}  // namespace stw::graph
