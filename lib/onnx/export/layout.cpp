// Views, copies and new tensors.

#include "onnx/export/form.hpp"

namespace stw::onnx::forms {
namespace {

Term same(Form& form, const char* input) { return form.passed_on(input); }
Term cast(Form& form, const char* /*op*/) { return form.given("data").cast(form.integer("dtype")); }

Term copy_into(Form& form, const char* /*op*/) { return form[0].expand(form.given("out").shape()); }

Term fill(Form& form, const char* /*op*/) {
  form.casts_results = form.declared("data").dtype != form.working_type;
  return filled(form.real("value"), form.given("data").shape());
}

Term full(Form& form, const char* /*op*/) {
  form.casts_results = form.integer("dtype") != form.working_type;
  return filled(form.real("value"), form.list(form.integers("shape")));
}

Term range(Form& form, const char* op) {
  form.working_type = STW_F64;
  form.casts_results = true;
  return emit(op, {form.term(form.real("start")), form.real("stop"), form.real("step")});
}

Term reshape(Form& form, const char* op) {
  const Term data = form.given("data");
  const Term shape = form.list(form.integers("shape"));
  return std::ranges::count(form.integers("shape"), 0) > 0 ? data.reshape(shape)
                                                           : emit(op, {data, shape});
}

Term transpose(Form& form, const char* op) {
  const Axes order = form.axes("data");
  if (order.ndim() == 0) return emit(op, {form.given("data")});
  return emit(op, {form.given("data")}, {{"perm", &order}});
}

// ONNX clamps the bounds of a backward slice in its own way, so that is a forward one in a mirror.
Term slice(Form& form, const char* op) {
  const auto cut = [&](Term data, int64_t start, int64_t stop, int64_t step) {
    return emit(op, {data, form.list({start}), form.list({stop}), form.list({form.integer("axis")}),
                     form.list({step})});
  };
  const Term data = form.passed_on("data");
  const int64_t start = form.integer("start");
  const int64_t stop = form.integer("stop");
  const int64_t step = form.integer("step");
  if (step > 0) return cut(data, start, stop, step);
  return cut(cut(data, -1, INT64_MIN, -1), ~start, ~stop, -std::max(step, -kEnd));
}

Term expand(Form& form, const char* /*op*/) {
  return form[0].expand(form.list(form.integers("shape")));
}

Term join_parts(Form& form, const char* new_axis) {
  const int64_t axis = form.integer("axis");
  std::vector<Term> parts;
  for (int64_t item = 0; item < form.list_length(); ++item) {
    const Term part = form.given("parts", item);
    parts.push_back(new_axis ? part.unsqueeze(axis) : part);
  }
  return form.add_node("Concat", parts, {{"axis", axis}});
}

Term split(Form& form, const char* op) {
  const std::vector<int64_t>& sizes = form.integers("sizes");
  if (sizes.empty()) throw NoStandardForm();
  const Term inputs[] = {form[0], form.list(sizes)};
  const Term first = form.add_node(op, inputs, {{"axis", form.integer("axis")}}, sizes.size());
  for (ValueId part = 1; part < std::ssize(sizes); ++part)
    form.give(part, {&form, first.value + part});
  return first;
}

// A reshape that fails for any other size.
Term check_extent(Form& form, const char* /*op*/) {
  const int64_t axis = form.integer("axis");
  const Encoding packing = form.packing("data");
  const Term dim = packing.bits != 0 && axis == 1 ? form.list({packing.width})
                                                  : form.stored("data").shape(axis, axis + 1);
  form.working_type = STW_F32;
  return emit("Reshape", {filled(0.0, dim), form.list({form.integer("extent")})});
}

constexpr Recipe kLayoutRecipes[] = {
    {"as_quantized", same, "bytes"},
    {"cast", cast},
    {"check_extent", check_extent},
    {"concat", join_parts},
    {"copy", same, "data"},
    {"copy_into", copy_into},
    {"detach", same, "data"},
    {"expand", expand},
    {"fill", fill},
    {"full", full},
    {"range", range, "Range"},
    {"reshape", reshape, "Reshape"},
    {"slice", slice, "Slice"},
    {"split", split, "Split"},
    {"stack", join_parts, "Unsqueeze"},
    {"transfer", same, "data"},
    {"transpose", transpose, "Transpose"},
};

}  // namespace

std::span<const Recipe> layout_recipes() { return kLayoutRecipes; }

}  // namespace stw::onnx::forms
