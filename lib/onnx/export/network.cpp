// Products, normalisation and losses.

#include <cmath>

#include "onnx/export/form.hpp"

namespace stw::onnx::forms {
namespace {

Term matmul(Form& form, const char* op) { return emit(op, {form[0], form[1]}); }

Term row_dots(Form& form, const char* /*op*/) {
  if (form.declared("a").dtype == STW_U8) throw NoStandardForm();  // it may be quantised, or not
  const Term rows = form[0];
  return sum(rows * form[1], form.result_ndim());
}

Term linear(Form& form, const char* /*op*/) {
  const Term bias = form.input("bias");
  Term out;
  if (form.ndim("data") == 2) {
    const Setting transposed = {"transB", int64_t{1}};
    out = bias ? emit("Gemm", {form[0], form[1], bias}, {transposed})
               : emit("Gemm", {form[0], form[1]}, {transposed});
  } else {
    out = emit("MatMul", {form[0], emit("Transpose", {form[1]})});
    if (bias) out = out + bias;
  }
  return activate(out, form.integer("activation"));
}

Term pairwise_dots(Form& form, const char* /*op*/) {
  const int64_t ndim = form.ndim("data");
  const Term data = form[0];
  const Term dots = emit("MatMul", {data, data.moved(ndim, ndim - 1, ndim - 2)});
  const Term rows = count_to(data.dim(-2));
  const Term is_pair =
      emit(form.integer("include_self") ? "LessOrEqual" : "Less", {rows, rows.unsqueeze(-1)})
          .flat();
  return dots.reshape(concat({data.shape(0, -2), is_pair.shape()}))
      .take(emit("NonZero", {is_pair}).flat(), -1);
}

Term attention(Form& form, const char* /*op*/) {
  const Term query = form[0];
  const Term key = form[1];
  const int64_t ndim = form.ndim("key");
  const Term dots = emit("MatMul", {query, key.moved(ndim, ndim - 1, ndim - 2)});
  const double scale = form.real("scale");
  Term scores =
      scale != 0 ? dots * scale
                 : dots / emit("Sqrt", {emit("Max", {key.dim(-1).cast(form.working_type), 1.0})});
  if (const Term bias = form.input("bias")) scores = scores + bias;
  if (const Term mask = form.given("mask")) scores = where(mask, scores, -HUGE_VAL);
  if (form.integer("causal")) {
    const Term is_later = less(count_to(query.dim(-2)).unsqueeze(-1), count_to(key.dim(-2)));
    scores = where(is_later, -HUGE_VAL, scores);
  }
  const Term top = reduce("ReduceMax", scores, {form.result_ndim() - 1}, kKeep);
  const Term weights = emit("Softmax", {scores}, {{"axis", int64_t{-1}}});
  return emit("MatMul", {where(equal(top, -HUGE_VAL), 0.0, weights), form.input("value")});
}

Term softmax(Form& form, const char* op) {
  return emit(op, {form[0]}, {{"axis", form.integer("axis")}});
}

Term layer_norm(Form& form, const char* op) {
  const Term data = form[0];
  const Term scale = form.input("scale");
  const Term bias = form.input("bias");
  const double epsilon = form.real("epsilon");
  if (scale && bias && form.opset() >= 17 && form.working_type == STW_F32)
    return emit(op, {data, scale, bias}, {{"epsilon", epsilon}});
  const Axes last = {form.ndim("data") - 1};
  const Term centred = data - reduce("ReduceMean", data, last, kKeep);
  const Term variance = reduce("ReduceMean", centred * centred, last, kKeep);
  Term out = centred / emit("Sqrt", {variance + epsilon});
  if (scale) out = out * scale;
  return bias ? out + bias : out;
}

Term l2_normalize(Form& form, const char* /*op*/) {
  const Term data = form[0];
  const Term norms = emit("Sqrt", {sum(data * data, form.axis("data"), kKeep)});
  return data / emit("Max", {norms, form.real("epsilon")});
}

Term reduced(Form& form, Term losses) {
  if (form.integer("reduce") == STW_REDUCE_NONE) return losses;
  return reduce(form.integer("reduce") == STW_REDUCE_SUM ? "ReduceSum" : "ReduceMean", losses, {});
}

Term squared_loss(Form& form, const char* /*op*/) {
  const Term errors = form[0] - form[1];
  return reduced(form, errors * errors);
}

Term absolute_loss(Form& form, const char* op) {
  return reduced(form, emit(op, {form[0] - form[1]}));
}

Term huber_loss(Form& form, const char* /*op*/) {
  const Term errors = emit("Abs", {form[0] - form[1]});
  const Term capped = emit("Min", {errors, form.real("delta")});
  return reduced(form, capped * (errors - capped * 0.5));
}

// `op(scores) - targets * scores`.
Term likelihood_loss(Form& form, const char* op) {
  const Term scores = form[0];
  return reduced(form, emit(op, {scores}) - form[1] * scores);
}

Term ranking_loss(Form& form, const char* /*op*/) {
  const Term shortfall = form.real("margin") - (form[0] - form[1]);
  return reduced(form, emit(form.integer("hinge") ? "Relu" : "Softplus", {shortfall}));
}

Term cross_entropy(Form& form, const char* /*op*/) {
  const Setting last_axis = {"axis", int64_t{-1}};
  const Term weights = form.input("class_weights");
  Term terms = emit("Neg", {emit("LogSoftmax", {form[0]}, {last_axis})});
  if (weights) terms = terms * weights;
  const Term is_ignored = equal(form.given("labels").cast(STW_I64), form.integer("ignored_label"));
  const Term labels = where(is_ignored, 0, form[1]);
  Term losses = emit("GatherElements", {terms, labels.unsqueeze(-1)}, {last_axis}).take(0, -1);
  if (const double smoothing = form.real("smoothing"); smoothing != 0)
    losses =
        losses * (1 - smoothing) + reduce("ReduceMean", terms, {form.ndim("labels")}) * smoothing;
  losses = where(is_ignored, 0.0, losses);
  if (form.integer("reduce") != STW_REDUCE_MEAN) return reduced(form, losses);
  const Term shares = where(is_ignored, 0.0, weights ? weights.take(labels) : form.term(1.0));
  return ratio(reduce("ReduceSum", losses, {}), reduce("ReduceSum", shares, {}));
}

constexpr Recipe kNetworkRecipes[] = {
    {"absolute_loss", absolute_loss, "Abs"},
    {"attention", attention},
    {"cross_entropy", cross_entropy},
    {"huber_loss", huber_loss},
    {"l2_normalize", l2_normalize},
    {"layer_norm", layer_norm, "LayerNormalization"},
    {"linear", linear},
    {"log_softmax", softmax, "LogSoftmax"},
    {"logistic_loss", likelihood_loss, "Softplus"},
    {"matmul", matmul, "MatMul"},
    {"pairwise_dots", pairwise_dots},
    {"poisson_loss", likelihood_loss, "Exp"},
    {"ranking_loss", ranking_loss},
    {"row_dots", row_dots},
    {"softmax", softmax, "Softmax"},
    {"squared_loss", squared_loss},
};

}  // namespace

std::span<const Recipe> network_recipes() { return kNetworkRecipes; }

}  // namespace stw::onnx::forms
