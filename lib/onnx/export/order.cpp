// Reductions, and operators that sort, search and count.

#include "onnx/export/form.hpp"

namespace stw::onnx::forms {
namespace {

Term reduction(Form& form, const char* op) {
  return reduce(op, form[0], form.axes("data"), form.integer("keep_axes") != 0);
}

Term position_of_extreme(Form& form, const char* op) {
  const int64_t keep_axes = form.integer("keep_axes") != 0;
  return form.from_base(
      emit(op, {form[0]}, {{"axis", form.axis("data")}, {"keepdims", keep_axes}}));
}

struct Sorted {
  Term values, positions;
};

// TopK puts the first of equals first, as Strewn does. `count` is 0-d.
Sorted top(Term data, Term count, int64_t axis, bool largest) {
  const Term inputs[] = {data, count.unsqueeze(0)};
  const Term values =
      data.form->add_node("TopK", inputs, {{"axis", axis}, {"largest", int64_t{largest}}}, 2);
  return {values, {data.form, values.value + 1}};
}

Sorted sorted(Form& form) {
  const int64_t axis = form.integer("axis");
  const Term data = form[0];
  return top(data, data.dim(axis), axis, form.integer("descending") != 0);
}

// Along an axis that `trailing` more follow.
Term inverse(Term permutation, int64_t trailing) {
  const int64_t axis = -1 - trailing;
  const Term places = count_to(permutation.dim(axis)).padded(trailing);
  return scatter(permutation, permutation, places.expand(permutation.shape()), axis,
                 STW_REDUCE_NONE);
}

Term sort(Form& form, const char* /*op*/) { return sorted(form).values; }
Term argsort(Form& form, const char* /*op*/) { return form.from_base(sorted(form).positions); }

Term rank(Form& form, const char* /*op*/) {
  return form.from_base(inverse(sorted(form).positions, form.ndim("data") - 1 - form.axis("data")));
}

Term invert_permutation(Form& form, const char* /*op*/) {
  form.casts_results = form.declared("permutation").dtype != STW_I64;
  return form.from_base(inverse(form[0], 0));
}

// Whether each element of `data` [..., count] is in its row's list. The lists are as `top_k` takes
// its exclusions, and `offsets` may be null.
Term is_listed(Term data, Term listed, Term offsets) {
  const Term rows = offsets ? segment_ids(offsets, listed.size())
                            : count_to(reduce("ReduceProd", data.shape(0, -1), {0})).unsqueeze(-1);
  const Term places = (rows * data.dim(-1) + listed).flat();
  const Term marks = scatter(filled(0, data.size().unsqueeze(0)), places, filled(1, places.shape()),
                             0, STW_REDUCE_NONE);
  return equal(marks.reshape(data.shape()), 1);
}

// Along the last axis. Where too few elements are left, the position is -1.
Sorted top_of_rest(Term data, Term is_dropped, Term count, bool largest) {
  const double worst = identity_of(largest ? STW_REDUCE_MAX : STW_REDUCE_MIN);
  const auto [values, positions] = top(where(is_dropped, worst, data), count, -1, largest);
  const Term is_none = emit("GatherElements", {is_dropped, positions}, {{"axis", int64_t{-1}}});
  return {values, where(is_none, -1, positions)};
}

Term top_k(Form& form, const char* /*op*/) {
  const bool largest = form.integer("smallest") == 0;
  const Term k = form.term(form.integer("k"));
  const Term excluded = form.input("excluded");
  if (!excluded) {
    const auto [values, positions] = top(form[0], k, form.integer("axis"), largest);
    form.give(1, form.from_base(positions));
    return values;
  }
  // The worst i64 is not the worst of a narrower type once it is cast back.
  if (form.working_type == STW_I64 && form.declared("data").dtype != STW_I64)
    throw NoStandardForm();
  const int64_t ndim = form.ndim("data");
  const int64_t axis = form.axis("data");
  const Term data = form[0].moved(ndim, axis, ndim - 1);
  const Term is_excluded = is_listed(data, excluded, form.input("excluded_offsets"));
  const auto [values, positions] = top_of_rest(data, is_excluded, k, largest);
  form.give(1, form.from_base(positions).moved(ndim, ndim - 1, axis));
  return values.moved(ndim, ndim - 1, axis);
}

// Of every row, without the bias.
Term search_scores(Form& form) {
  const int64_t last = form.ndim("queries") - 1;
  const auto dots = [](Term queries, Term table) {
    return emit("MatMul", {queries, emit("Transpose", {table})});
  };
  const Term table = form[0], queries = form[1];
  if (form.integer("metric") == STW_METRIC_DOT) return dots(queries, table);
  if (form.integer("metric") == STW_METRIC_COSINE) {
    const auto unit = [](Term rows, int64_t axis) {
      return ratio(rows, emit("Sqrt", {sum(rows * rows, axis, kKeep)}));
    };
    return dots(unit(queries, last), unit(table, 1));
  }
  // In f64, so that what is left after the cancellation is still right to f32's precision.
  const Term a = queries.cast(STW_F64), b = table.cast(STW_F64);
  // ONNX Runtime would fuse a Transpose and a MatMul into a kernel that it lacks for f64.
  const Term products = emit("Einsum", {a + a, b}, {{"equation", "...w,rw->...r"}});
  const Term distances = sum(a * a, last, kKeep) + sum(b * b, 1) - products;
  return emit("Max", {distances.cast(form.working_type), 0.0});
}

Term search(Form& form, const char* /*op*/) {
  const bool largest = form.integer("metric") != STW_METRIC_SQUARED_DISTANCE;
  const int64_t k = form.integer("k");
  Term scores = search_scores(form);
  if (const Term bias = form.input("bias")) scores = scores + bias;
  Term is_dropped;
  if (const Term candidates = form.input("candidates"))
    is_dropped = emit("Not", {is_listed(scores, candidates, {})});
  if (const Term excluded = form.input("excluded")) {
    const Term is_excluded = is_listed(scores, excluded, form.input("excluded_offsets"));
    is_dropped = is_dropped ? emit("Or", {is_dropped, is_excluded}) : is_excluded;
  }
  // TopK refuses a k above the number of rows, so unless they are known to suffice, k more are
  // added.
  if (const Tensor table = form.declared("table").initializer; !table || table.shape()[0] < k) {
    const Term extra = concat({scores.shape(0, -1), form.list({k})});
    const Term marks = is_dropped ? is_dropped.cast(STW_I64) : filled(0, scores.shape());
    is_dropped = equal(concat({marks, filled(1, extra)}, -1), 1);
    scores = concat({scores, filled(0.0, extra)}, -1);
  }
  const auto [values, positions] = is_dropped
                                       ? top_of_rest(scores, is_dropped, form.term(k), largest)
                                       : top(scores, form.term(k), -1, largest);
  form.give(1, form.from_base(positions));
  return values;
}

Term unique(Form& form, const char* op) {
  const Term data = form[0];
  const Term values = form.add_node(op, {&data, 1}, {}, 4);
  const Term places = {&form, values.value + 2};
  if (form.wants(1)) form.give(1, form.from_base(places.reshape(data.shape())));
  form.give(2, {&form, values.value + 3});
  return values;
}

Term cumsum(Form& form, const char* op) {
  const int64_t exclusive = form.integer("exclusive") != 0;
  const int64_t reverse = form.integer("reverse") != 0;
  return emit(op, {form[0], form.integer("axis")},
              {{"exclusive", exclusive}, {"reverse", reverse}});
}

// It compares each value with all that are sorted.
Term searchsorted(Form& form, const char* /*op*/) {
  const Term bounds = form.ndim("sorted") > 1 ? form[0].unsqueeze(-2) : form[0];
  const Term is_before =
      emit(form.integer("right") ? "LessOrEqual" : "Less", {bounds, form[1].unsqueeze(-1)});
  return form.from_base(sum(is_before.cast(STW_I64), form.result_ndim()));
}

// `ids` is 1-D, and `bins` has one element.
Term count_in_bins(Term ids, Term weights, Term bins) {
  return scatter(filled(0.0, bins), ids, weights ? weights : filled(1.0, ids.shape()), 0,
                 STW_REDUCE_SUM);
}

Term bincount(Form& form, const char* /*op*/) {
  const Term ids = form[0].flat();
  const Term weights = form[1];
  const Term bins = form.integer("bins") >= 0
                        ? form.list({form.integer("bins")})
                        : reduce("ReduceMax", concat({ids + 1, form.list({0})}), {0}, kKeep);
  return count_in_bins(ids, weights ? weights.flat() : weights, bins);
}

Term group_offsets(Form& form, Term ids, const char* segments) {
  const Term counts = count_in_bins(ids, {}, form.list({form.integer(segments) + 1}));
  return form.from_base(emit("CumSum", {counts, 0}, {{"exclusive", int64_t{1}}}));
}

Term group_by_id(Form& form, const char* segments) {
  const Term ids = form[0];
  form.give(1, form.from_base(top(ids, ids.size(), 0, false).positions));
  return group_offsets(form, ids, segments);
}

Term edges_to_csr(Form& form, const char* segments) {
  const Term targets = form[1];
  const Term order = top(targets, targets.size(), 0, false).positions;
  form.give(1, form.from_base(form[0].take(order)));
  form.give(2, form.from_base(order));
  return group_offsets(form, targets, segments);
}

constexpr Recipe kOrderRecipes[] = {
    {"argmax", position_of_extreme, "ArgMax"},
    {"argmin", position_of_extreme, "ArgMin"},
    {"argsort", argsort},
    {"bincount", bincount},
    {"cumsum", cumsum, "CumSum"},
    {"edges_to_csr", edges_to_csr, "nodes"},
    {"group_by_id", group_by_id, "segments"},
    {"invert_permutation", invert_permutation},
    {"max", reduction, "ReduceMax"},
    {"mean", reduction, "ReduceMean"},
    {"min", reduction, "ReduceMin"},
    {"prod", reduction, "ReduceProd"},
    {"rank", rank},
    {"search", search},
    {"searchsorted", searchsorted},
    {"sort", sort},
    {"sum", reduction, "ReduceSum"},
    {"top_k", top_k},
    {"unique", unique, "Unique"},
};

}  // namespace

std::span<const Recipe> order_recipes() { return kOrderRecipes; }

}  // namespace stw::onnx::forms
