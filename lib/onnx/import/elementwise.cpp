// Arithmetic, comparisons, functions and activations.

#include <cmath>

#include "onnx/import/idioms.hpp"

namespace stw::onnx {
namespace {

ValueId combine_inputs(NodeImport& node) {
  ValueId out = node[0];
  for (size_t i = 1; i < node.inputs.size(); ++i)
    out = node.emit(node.strewn_name(), {out, node[i]});
  return out;
}

ValueId mean_of_inputs(NodeImport& node) {
  const ValueId total = combine_inputs(node);
  return node.emit("divide", {total, node.like(total, static_cast<double>(node.inputs.size()))});
}

ValueId multiply(NodeImport& node) {
  const ValueId product = fuse_scales(node.builder, fuse_gelu(node.builder, same_call(node)));
  return extend_layer_norm(node.builder, product);
}

ValueId add(NodeImport& node) { return extend_layer_norm(node.builder, same_call(node)); }
ValueId logarithm(NodeImport& node) { return stabilize_log(node.builder, same_call(node)); }
ValueId where(NodeImport& node) { return stabilize_where(node.builder, same_call(node)); }

ValueId divide(NodeImport& node) {
  if (!node.type(0).is_float()) return node.emit("truncated_divide", {node[0], node[1]});
  const ValueId quotient = node.emit("divide", {node[0], node[1]});
  return fuse_layer_norm(node.builder, fuse_l2_normalize(node.builder, quotient));
}

ValueId modulo(NodeImport& node) {
  return node.emit(node.integer("fmod") != 0 ? "fmod" : "remainder", {node[0], node[1]});
}

ValueId power(NodeImport& node) {
  const bool squares =
      node.type(0).is_float() && node.type(1).ndim() == 0 && node.builder.number(node[1]) == 2;
  return squares ? node.emit("square", {node[0]}) : node.emit("safe_power", {node[0], node[1]});
}

ValueId bit_shift(NodeImport& node) {
  const bool left = node.choice("direction", {"LEFT", "RIGHT"}) == 0;
  return node.emit(left ? "shift_left" : "shift_right", {node[0], node[1]});
}

ValueId clip(NodeImport& node) {
  const auto bound = [&](size_t input, const char* name, double none) -> std::optional<double> {
    if (node.has(name) || node[input] == kAbsent) return node.real(name, none);
    return node.type(input).ndim() == 0 ? node.builder.number(node[input]) : std::nullopt;
  };
  const auto low = bound(1, "min", -INFINITY), high = bound(2, "max", INFINITY);
  if (node.type(0).is_float() && low && high && *low <= *high)
    return node.emit("clip", {node[0]}, {*low, *high});
  const auto limit = [&](ValueId data, size_t input, const char* name, const char* op) {
    const ValueId by = node.has(name) ? node.like(data, node.real(name, 0)) : node[input];
    return by == kAbsent ? data : node.emit(op, {data, by});
  };
  return limit(limit(node[0], 1, "min", "maximum"), 2, "max", "minimum");
}

ValueId is_infinite(NodeImport& node) {
  const auto equals = [&](const char* name, double infinity) {
    const double wanted = node.integer(name, 1) != 0 ? infinity : NAN;  // which equals nothing
    return node.emit("equal", {node[0], node.like(node[0], wanted)});
  };
  return node.emit("logical_or",
                   {equals("detect_negative", -INFINITY), equals("detect_positive", INFINITY)});
}

ValueId identity(NodeImport& node) { return node[0]; }
ValueId cast(NodeImport& node) { return node.builder.cast(node[0], dtype_of(node.integer("to"))); }
ValueId cast_like(NodeImport& node) { return node.builder.cast_like(node[0], node[1]); }

ValueId times(NodeImport& node, ValueId data, double factor) {
  return node.emit("multiply", {data, node.like(data, factor)});
}

// The input where it is not negative.
ValueId where_negative(NodeImport& node, ValueId otherwise) {
  const ValueId negative = node.emit("less", {node[0], node.like(node[0], 0)});
  return node.emit("where", {negative, otherwise, node[0]});
}

ValueId relu(NodeImport& node) {
  if (node.type(0).is_float()) return node.emit("relu", {node[0]});
  const ValueId zero = node.like(node[0], 0);
  return node.emit("where", {node.emit("less_equal", {node[0], zero}), zero, node[0]});
}

ValueId leaky_relu(NodeImport& node) {
  return node.emit("leaky_relu", {node[0]}, {node.real("alpha", 0.01)});
}

ValueId parametric_relu(NodeImport& node) {
  return where_negative(node, node.emit("multiply", {node[0], node[1]}));
}

ValueId gelu(NodeImport& node) {
  return node.emit("gelu", {node[0]}, {node.choice("approximate", {"none", "tanh"})});
}

// Clipped, since an overflow in the branch that is not taken would still give a NaN gradient.
ValueId exponential_unit(NodeImport& node, double alpha) {
  const ValueId below = node.emit("expm1", {node.emit("clip", {node[0]}, {-HUGE_VAL, 0.0})});
  return where_negative(node, times(node, below, alpha));
}

ValueId elu(NodeImport& node) { return exponential_unit(node, node.real("alpha", 1)); }

ValueId selu(NodeImport& node) {
  return times(node, exponential_unit(node, node.real("alpha", 1.6732632423543772)),
               node.real("gamma", 1.0507009873554805));
}

ValueId ramp(NodeImport& node, double slope, double middle) {
  if (const stw_dtype dtype = node.type(0).dtype; dtype != 0) ops::require_floating(dtype, "x");
  const ValueId line = node.emit("add", {times(node, node[0], slope), node.like(node[0], middle)});
  return node.emit("clip", {line}, {0.0, 1.0});
}

ValueId hard_sigmoid(NodeImport& node) {
  return ramp(node, node.real("alpha", 0.2), node.real("beta", 0.5));
}

ValueId hard_swish(NodeImport& node) {
  return node.emit("multiply", {node[0], ramp(node, 1.0 / 6, 0.5)});
}

ValueId swish(NodeImport& node) {
  const ValueId gate = node.emit("sigmoid", {times(node, node[0], node.real("alpha", 1))});
  return node.emit("multiply", {node[0], gate});
}

ValueId softsign(NodeImport& node) {
  const ValueId size = node.emit("add", {node.emit("abs", {node[0]}), node.like(node[0], 1)});
  return node.emit("divide", {node[0], size});
}

constexpr Definition kElementwiseRules[] = {
    {"Abs x", same_call, "abs"},
    {"Add a b", add, "add"},
    {"And a b", same_call, "logical_and"},
    {"BitShift x y direction:string!", bit_shift},
    {"BitwiseAnd a b", same_call, "bitwise_and"},
    {"BitwiseNot x", same_call, "bitwise_not"},
    {"BitwiseOr a b", same_call, "bitwise_or"},
    {"BitwiseXor a b", same_call, "bitwise_xor"},
    {"Cast input to:type! saturate:int round_mode:string", cast},
    {"CastLike input target saturate:int round_mode:string", cast_like},
    {"Ceil x", same_call, "ceil"},
    {"Clip input min? max? min:float max:float", clip},
    {"Cos x", same_call, "cos"},
    {"Div a b", divide},
    {"Elu x alpha:float", elu},
    {"Equal a b", same_call, "equal"},
    {"Erf x", same_call, "erf"},
    {"Exp x", same_call, "exp"},
    {"Floor x", same_call, "floor"},
    {"Gelu x approximate:string", gelu},
    {"Greater a b", same_call, "greater"},
    {"GreaterOrEqual a b", same_call, "greater_equal"},
    {"HardSigmoid x alpha:float beta:float", hard_sigmoid},
    {"HardSwish x", hard_swish},
    {"Identity input", identity},
    {"IsInf x detect_negative:int detect_positive:int", is_infinite},
    {"IsNaN x", same_call, "is_nan"},
    {"LeakyRelu x alpha:float", leaky_relu},
    {"Less a b", same_call, "less"},
    {"LessOrEqual a b", same_call, "less_equal"},
    {"Log x", logarithm, "log"},
    {"Max inputs*", combine_inputs, "maximum"},
    {"Mean inputs*", mean_of_inputs, "add"},
    {"Min inputs*", combine_inputs, "minimum"},
    {"Mod a b fmod:int", modulo},
    {"Mul a b", multiply, "multiply"},
    {"Neg x", same_call, "negate"},
    {"Not x", same_call, "logical_not"},
    {"Or a b", same_call, "logical_or"},
    {.signature = "PRelu x slope", .rule = parametric_relu, .since = 7},
    {"Pow x y", power},
    {"Reciprocal x", same_call, "reciprocal"},
    {"Relu x", relu},
    {"Round x", same_call, "round"},
    {.signature = "Selu x alpha:float gamma:float", .rule = selu, .since = 6},
    {"Sigmoid x", same_call, "sigmoid"},
    {"Sign x", same_call, "sign"},
    {"Sin x", same_call, "sin"},
    {"Softplus x", same_call, "softplus"},
    {"Softsign x", softsign},
    {"Sqrt x", same_call, "safe_sqrt"},
    {"Sub a b", same_call, "subtract"},
    {"Sum inputs*", combine_inputs, "add"},
    {"Swish x alpha:float", swish},
    {"Tan x", same_call, "tan"},
    {"Tanh x", same_call, "tanh"},
    {"Where condition x y", where, "where"},
    {"Xor a b", same_call, "not_equal"},
};

}  // namespace

std::span<const Definition> elementwise_rules() { return kElementwiseRules; }

}  // namespace stw::onnx
