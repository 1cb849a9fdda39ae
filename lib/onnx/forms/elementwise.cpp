// Arithmetic, comparisons, functions and activations.

#include <cmath>
#include <numbers>

#include "onnx/forms/form.hpp"

namespace stw::graph::onnx::forms {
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

Term tangent(Form& form, const char* /*op*/) { return unary(form, "Sin") / unary(form, "Cos"); }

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
    {"sigmoid", unary, "Sigmoid"},
    {"sign", unary, "Sign"},
    {"sin", unary, "Sin"},
    {"softplus", unary, "Softplus"},
    {"sqrt", unary, "Sqrt"},
    {"square", with_itself, "Mul"},
    {"subtract", binary, "Sub"},
    {"tan", tangent},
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

}  // namespace stw::graph::onnx::forms
