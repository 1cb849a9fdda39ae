// Arithmetic, comparisons, functions and activations.

#include <cmath>

#include "onnx/operators/definition.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

using Binary = Tensor (*)(Context&, const Tensor&, const Tensor&);

template <auto function>
Tensor unary(const Call& call) {
  return function(call.context, call[0]);
}

Tensor fold_inputs(const Call& call, Binary function) {
  Tensor out = call[0];
  for (const Tensor& input : call.inputs.subspan(1)) out = function(call.context, out, input);
  return out;
}

template <Binary function>
Tensor folded(const Call& call) {
  return fold_inputs(call, function);
}

Tensor is_negative(const Call& call, const Tensor& data) {
  return ops::less(call.context, data, call.like(data, 0));
}

// What is left when the quotient of integers is rounded toward zero.
Tensor truncated_remainder(const Call& call) {
  Context& context = call.context;
  const Tensor floored = ops::remainder(context, call[0], call[1]);
  const Tensor overshot = ops::logical_and(
      context, ops::differs(context, floored, 0),
      ops::not_equal(context, is_negative(call, call[0]), is_negative(call, call[1])));
  return ops::where(context, overshot, ops::subtract(context, floored, call[1]), floored);
}

Tensor divide(const Call& call) {
  if (is_floating(call[0].dtype())) return ops::divide(call.context, call[0], call[1]);
  return ops::floor_divide(
      call.context, ops::subtract(call.context, call[0], truncated_remainder(call)), call[1]);
}

// C's fmod, on the host. It is exact, which no formula with a rounded quotient is.
Tensor floating_remainder(const Call& call) {
  Context& context = call.context;
  const stw_dtype dtype = call[0].dtype();
  ops::require_type(call[1], dtype, "b");
  const Shape shape = broadcast(call[0].shape(), call[1].shape());
  const auto on_host = [&](size_t input) {
    return ops::contiguous_on_host(ops::expand(context, call[input].detached(), shape), STW_F64);
  };
  const Tensor a = on_host(0);
  const Tensor b = on_host(1);
  const Tensor left = Tensor::allocate(nullptr, STW_F64, shape);
  std::transform(a.data<double>(), a.data<double>() + a.size(), b.data<double>(),
                 left.data<double>(), [](double x, double y) { return std::fmod(x, y); });
  Tensor out = ops::as_type(context, call.placed(left), dtype);
  if (!ops::wants_gradient(context, call[0], call[1])) return out;
  const Tensor removed = ops::subtract(context, out, call[0].detached());
  const Tensor derivative = ops::round(context, ops::divide(context, removed, call[1].detached()));
  ops::record(out, {call[0], call[1]}, [derivative = ops::Saved(derivative)](ops::Backward& back) {
    if (back.wants(0)) ops::give_summed(back, 0, back.incoming);
    if (back.wants(1))
      ops::give_summed(back, 1, ops::multiply(back.context, back.incoming, derivative.get()));
  });
  return out;
}

Tensor modulo(const Call& call) {
  if (call.integer("fmod") == 0) return ops::remainder(call.context, call[0], call[1]);
  return is_floating(call[0].dtype()) ? floating_remainder(call) : truncated_remainder(call);
}

Tensor square_root(const Call& call) { return call.root(call[0]); }

Tensor power(const Call& call) {
  Context& context = call.context;
  const stw_dtype dtype = call[0].dtype();
  const stw_dtype working =
      dtype == call[1].dtype() && is_floating(dtype) ? dtype : stw_dtype{STW_F64};
  Tensor base = ops::as_type(context, call[0], working);
  const Tensor exponent = ops::as_type(context, call[1], working);
  if (ops::wants_gradient(context, base)) {
    // Norms are exported as roots of sums, and PyTorch gives a zero vector's norm no gradient.
    const Tensor no_root = ops::greater_equal(context, exponent, call.like(exponent, 1));
    base = call.with_gradient_where(
        ops::logical_or(context, ops::differs(context, base, 0), no_root), base);
  }
  return ops::as_type(context, ops::power(context, base, exponent), dtype);
}

Tensor mean_of_inputs(const Call& call) {
  const Tensor total = fold_inputs(call, ops::add);
  return ops::divide(call.context, total,
                     call.like(total, static_cast<double>(call.inputs.size())));
}

Tensor clip(const Call& call) {
  const auto limit = [&](const Tensor& data, size_t input, const char* name, Binary function) {
    const auto* old = find_attribute<double>(call.bound.attributes, name);
    const Tensor bound = old ? call.like(data, *old) : call[input];
    return bound ? function(call.context, data, bound) : data;
  };
  return limit(limit(call[0], 1, "min", ops::maximum), 2, "max", ops::minimum);
}

Tensor is_infinite(const Call& call) {
  const auto equals = [&](const char* name, double infinity) {
    // NaN equals nothing.
    return ops::equal(call.context, call[0],
                      call.like(call[0], call.integer(name, 1) ? infinity : NAN));
  };
  ops::require_floating(call[0].dtype(), "x");
  return ops::logical_or(call.context, equals("detect_negative", -INFINITY),
                         equals("detect_positive", INFINITY));
}

Tensor where(const Call& call) { return ops::where(call.context, call[0], call[1], call[2]); }

Tensor cast(const Call& call) {
  return ops::as_type(call.context, call[0],
                      call[1] ? call[1].dtype() : dtype_of(call.integer("to")));
}

Tensor identity(const Call& call) { return call[0]; }

Tensor relu(const Call& call) {
  if (is_floating(call[0].dtype())) return ops::relu(call.context, call[0]);
  return ops::clip(call.context, call[0], 0, INFINITY);
}

Tensor leaky_relu(const Call& call) {
  return ops::leaky_relu(call.context, call[0], call.real("alpha", 0.01));
}

Tensor parametric_relu(const Call& call) {
  return ops::where(call.context, is_negative(call, call[0]),
                    ops::multiply(call.context, call[0], call[1]), call[0]);
}

Tensor gelu(const Call& call) {
  return ops::gelu(call.context, call[0], {call.choice("approximate", {"none", "tanh"})});
}

Tensor times(const Call& call, const Tensor& data, double factor) {
  return ops::multiply(call.context, data, call.like(data, factor));
}

Tensor exponential_unit(const Call& call, double alpha) {
  // Clipped, since an overflow in the branch that is not taken would still give a NaN gradient.
  const Tensor below = ops::expm1(call.context, ops::clip(call.context, call[0], -INFINITY, 0));
  return ops::where(call.context, is_negative(call, call[0]), times(call, below, alpha), call[0]);
}

Tensor elu(const Call& call) { return exponential_unit(call, call.real("alpha", 1)); }

Tensor selu(const Call& call) {
  return times(call, exponential_unit(call, call.real("alpha", 1.6732632423543772)),
               call.real("gamma", 1.0507009873554805));
}

Tensor ramp(const Call& call, double derivative, double middle) {
  ops::require_floating(call[0].dtype(), "x");
  const Tensor line =
      ops::add(call.context, times(call, call[0], derivative), call.like(call[0], middle));
  return ops::clip(call.context, line, 0, 1);
}

Tensor hard_sigmoid(const Call& call) {
  return ramp(call, call.real("alpha", 0.2), call.real("beta", 0.5));
}

Tensor hard_swish(const Call& call) {
  return ops::multiply(call.context, call[0], ramp(call, 1.0 / 6, 0.5));
}

Tensor swish(const Call& call) {
  return ops::multiply(call.context, call[0],
                       ops::sigmoid(call.context, times(call, call[0], call.real("alpha", 1))));
}

Tensor softsign(const Call& call) {
  return ops::divide(
      call.context, call[0],
      ops::add(call.context, ops::abs(call.context, call[0]), call.like(call[0], 1)));
}

constexpr Kind kMap = Kind::kLikeFirst;
constexpr Kind kZip = Kind::kElementwise;
constexpr Kind kTest = Kind::kPredicate;

constexpr Definition kElementwiseOperators[] = {
    {"Abs x", unary<ops::abs>, kMap},
    {"Add a b", folded<ops::add>, kZip},
    {"And a b", folded<ops::logical_and>, kTest},
    {"Cast input to:type! saturate:int round_mode:string", cast},
    {"CastLike input target saturate:int round_mode:string", cast},
    {"Ceil x", unary<ops::ceil>, kMap},
    {"Clip input min? max? min:float max:float", clip, kZip},
    {"Cos x", unary<ops::cos>, kMap},
    {"Div a b", divide, kZip},
    {"Elu x alpha:float", elu, kMap},
    {"Equal a b", folded<ops::equal>, kTest},
    {"Erf x", unary<ops::erf>, kMap},
    {"Exp x", unary<ops::exp>, kMap},
    {"Floor x", unary<ops::floor>, kMap},
    {"Gelu x approximate:string", gelu, kMap},
    {"Greater a b", folded<ops::greater>, kTest},
    {"GreaterOrEqual a b", folded<ops::greater_equal>, kTest},
    {"HardSigmoid x alpha:float beta:float", hard_sigmoid, kMap},
    {"HardSwish x", hard_swish, kMap},
    {"Identity input", identity, kMap},
    {"IsInf x detect_negative:int detect_positive:int", is_infinite, kTest},
    {"IsNaN x", unary<ops::is_nan>, kTest},
    {"LeakyRelu x alpha:float", leaky_relu, kMap},
    {"Less a b", folded<ops::less>, kTest},
    {"LessOrEqual a b", folded<ops::less_equal>, kTest},
    {"Log x", unary<ops::log>, kMap},
    {"Max inputs*", folded<ops::maximum>, kZip},
    {"Mean inputs*", mean_of_inputs, kZip},
    {"Min inputs*", folded<ops::minimum>, kZip},
    {"Mod a b fmod:int", modulo, kZip},
    {"Mul a b", folded<ops::multiply>, kZip},
    {"Neg x", unary<ops::negate>, kMap},
    {"Not x", unary<ops::logical_not>, kTest},
    {"Or a b", folded<ops::logical_or>, kTest},
    {"PRelu x slope", parametric_relu, kZip, 1, 7},
    {"Pow x y", power, kZip},
    {"Reciprocal x", unary<ops::reciprocal>, kMap},
    {"Relu x", relu, kMap},
    {"Round x", unary<ops::round>, kMap},
    {"Selu x alpha:float gamma:float", selu, kMap, 1, 6},
    {"Sigmoid x", unary<ops::sigmoid>, kMap},
    {"Sign x", unary<ops::sign>, kMap},
    {"Sin x", unary<ops::sin>, kMap},
    {"Softplus x", unary<ops::softplus>, kMap},
    {"Softsign x", softsign, kMap},
    {"Sqrt x", square_root, kMap},
    {"Sub a b", folded<ops::subtract>, kZip},
    {"Sum inputs*", folded<ops::add>, kZip},
    {"Swish x alpha:float", swish, kMap},
    {"Tanh x", unary<ops::tanh>, kMap},
    {"Where condition x y", where},
    {"Xor a b", folded<ops::not_equal>, kTest},
};

}  // namespace

std::span<const Definition> elementwise_operators() { return kElementwiseOperators; }

}  // namespace stw::graph::onnx
