// Arithmetic, comparisons, functions and activations.

#include <cmath>
#include <numbers>

#include "onnx/export/form.hpp"

namespace stw::onnx::forms {
namespace {

Term unary(Form& form, const char* op) { return emit(op, {form[0]}); }
Term binary(Form& form, const char* op) { return emit(op, {form[0], form[1]}); }
Term logical(Form& form, const char* op) { return emit(op, {form.given("a"), form.given("b")}); }
Term logical_not(Form& form, const char* op) { return emit(op, {form.given("data")}); }
Term not_equal(Form& form, const char* op) { return emit("Not", {binary(form, op)}); }
Term quotient(Form& form, const char* /*op*/) { return floor_divide(form[0], form[1]); }

Term remainder(Form& form, const char* op) {
  const Term b = form[1];
  return emit(op, {form[0], where(equal(b, 0), 1, b)});
}

Term with_itself(Form& form, const char* op) {
  const Term data = form[0];
  return emit(op, {data, data});
}

Term is_nan(Form& form, const char* op) {
  return form.working_type == STW_I64 ? with_itself(form, "Less") : unary(form, op);
}

Term choose(Form& form, const char* /*op*/) {
  return where(form.given("condition"), form[1], form[2]);
}

Term clip(Form& form, const char* op) {
  return emit(op, {form[0], form.real("low"), form.real("high")});
}

// `op` is the operator for bools, whose name that for integers ends in.
Term bitwise(Form& form, const char* op) {
  const bool flips = op == std::string_view("Not");
  const bool of_bools = form.declared(flips ? "data" : "a").dtype == STW_BOOL;
  if (!of_bools) form.require_opset(18);
  const std::string name = join({of_bools ? "" : "Bitwise", op});
  return flips ? logical_not(form, name.c_str()) : logical(form, name.c_str());
}

// BitShift takes no signed type, so a shift is a product or a quotient. This is 2 to the `count`,
// wrapped around to i64, or 0 if that is not in [0, limit).
Term power_of_two(Form& form, Term count, int64_t limit) {
  std::vector<int64_t> powers(limit + 1, 0);
  for (int64_t bit = 0; bit < limit; ++bit) powers[bit] = static_cast<int64_t>(uint64_t{1} << bit);
  return form.list(powers).take(
      where(less(count, 0), limit, where(less(count, limit), count, limit)));
}

Term shift_left(Form& form, const char* /*op*/) {
  return form[0] * power_of_two(form, form[1], 64);
}

Term shift_right(Form& form, const char* /*op*/) {
  const Term data = form[0];
  const Term divisor = power_of_two(form, form[1], 63);
  return where(equal(divisor, 0), where(less(data, 0), -1, 0), floor_divide(data, divisor));
}

Term is_small(Term data) { return less(emit("Abs", {data}), 0.5); }

Term expm1(Form& form, const char* /*op*/) {
  const Term data = form[0];
  const Term power = emit("Exp", {data});
  return where(is_small(data), emit("Tanh", {data * 0.5}) * (power + 1.0), power - 1.0);
}

// The logarithm of the rounded sum, less what the rounding added.
Term log1p(Form& form, const char* /*op*/) {
  const Term data = form[0];
  const Term rounded = data + 1.0;
  return emit("Log", {rounded}) - where(is_small(data), (rounded - 1.0 - data) / rounded, 0.0);
}

Term leaky_relu(Form& form, const char* op) {
  return emit(op, {form[0]}, {{"alpha", form.real("slope")}});
}

Term gelu(Form& form, const char* /*op*/) {
  const Term data = form[0];
  if (!form.integer("approximate")) return activate(data, STW_ACTIVATION_GELU);
  const Term inner = (data + data * data * data * 0.044715) * std::sqrt(2 / std::numbers::pi);
  return data * (emit("Tanh", {inner}) + 1.0) * 0.5;
}

// With no training mode, so other runtimes serve. Its ratio may not be 1.
Term dropout(Form& form, const char* op) {
  const double rate = form.real("rate");
  return rate == 1 ? form[0] : emit(op, {form[0], form.number(rate, STW_F32)});
}

constexpr Recipe kElementwiseRecipes[] = {
    {"abs", unary, "Abs"},
    {"add", binary, "Add"},
    {"bitwise_and", bitwise, "And"},
    {"bitwise_not", bitwise, "Not"},
    {"bitwise_or", bitwise, "Or"},
    {"bitwise_xor", bitwise, "Xor"},
    {"ceil", unary, "Ceil"},
    {"clip", clip, "Clip"},
    {"cos", unary, "Cos"},
    {"divide", binary, "Div"},
    {"dropout", dropout, "Dropout"},
    {"equal", binary, "Equal"},
    {"erf", unary, "Erf"},
    {"exp", unary, "Exp"},
    {"expm1", expm1},
    {"floor", unary, "Floor"},
    {"floor_divide", quotient},
    {"gelu", gelu},
    {"greater", binary, "Greater"},
    {"greater_equal", binary, "GreaterOrEqual"},
    {"is_nan", is_nan, "IsNaN"},
    {"leaky_relu", leaky_relu, "LeakyRelu"},
    {"less", binary, "Less"},
    {"less_equal", binary, "LessOrEqual"},
    {"log", unary, "Log"},
    {"log1p", log1p},
    {"logical_and", logical, "And"},
    {"logical_not", logical_not, "Not"},
    {"logical_or", logical, "Or"},
    {"maximum", binary, "Max"},
    {"minimum", binary, "Min"},
    {"multiply", binary, "Mul"},
    {"negate", unary, "Neg"},
    {"not_equal", not_equal, "Equal"},
    {"power", binary, "Pow"},
    {"reciprocal", unary, "Reciprocal"},
    {"relu", unary, "Relu"},
    {"remainder", remainder, "Mod"},
    {"round", unary, "Round"},
    {"shift_left", shift_left},
    {"shift_right", shift_right},
    {"sigmoid", unary, "Sigmoid"},
    {"sign", unary, "Sign"},
    {"sin", unary, "Sin"},
    {"softplus", unary, "Softplus"},
    {"sqrt", unary, "Sqrt"},
    {"square", with_itself, "Mul"},
    {"subtract", binary, "Sub"},
    {"tan", unary, "Tan"},
    {"tanh", unary, "Tanh"},
    {"where", choose},
};

}  // namespace

Term activate(Term data, stw_activation activation) {
  switch (activation) {
    case STW_ACTIVATION_RELU:
      return emit("Relu", {data});
    case STW_ACTIVATION_SIGMOID:
      return emit("Sigmoid", {data});
    case STW_ACTIVATION_TANH:
      return emit("Tanh", {data});
    case STW_ACTIVATION_GELU:
      return data * (emit("Erf", {data / std::numbers::sqrt2}) + 1.0) * 0.5;
    default:
      return data;
  }
}

std::span<const Recipe> elementwise_recipes() { return kElementwiseRecipes; }

}  // namespace stw::onnx::forms
