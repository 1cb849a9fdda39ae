// Gathers and scatters. Every scatter is a ScatterElements, which ONNX Runtime applies in order;
// its ScatterND lets threads race for a repeated index.

#include <cmath>

#include "onnx/export/form.hpp"

namespace stw::onnx::forms {
namespace {

// Indices that ONNX accepts. Under the mode `fill`, `outside` marks those that stand in for others.
struct Indices {
  Term within;
  Term outside;
};

Indices by_mode(Form& form, Term indices, Term limits) {
  switch (form.integer("mode")) {
    case STW_INDEX_CLIP:
      return {emit("Min", {emit("Max", {indices, 0}), limits - 1})};
    case STW_INDEX_WRAP:
      return {emit("Mod", {indices, emit("Max", {limits, 1})})};
    default:
      break;
  }
  const Term outside = emit("Or", {less(indices, 0 - limits), less(limits - 1, indices)});
  return {where(outside, 0, indices), outside};
}

bool raises(const Form& form) { return form.integer("mode") == STW_INDEX_RAISE; }

Indices along(Form& form, Term indices, int64_t axis) {
  return raises(form) ? Indices{indices} : by_mode(form, indices, form.given("data").dim(axis));
}

// The sizes of the data that coordinates address.
Term addressed(Form& form, Term coordinates, int64_t first) {
  return form.given("data").shape().take(count_to(coordinates.dim(-1)) + first);
}

Indices coordinates(Form& form, int64_t first) {
  const Term given = form.input("indices");
  if (raises(form)) return {given};
  auto [within, outside] = by_mode(form, given, addressed(form, given, first));
  return {within,
          outside ? less(0, sum(outside.cast(STW_I64), form.ndim("indices") - 1)) : outside};
}

// `outside` lines up with the result once it has `trailing` more axes.
Term with_fill(Form& form, Term picked, Term outside, int64_t trailing) {
  if (!outside) return picked;
  return where(outside.padded(trailing), form.real("fill_value"),
               form.widened(picked, form.declared("data").dtype));
}

Term take(Form& form, const char* /*op*/) {
  const int64_t batch = form.integer("batch_dims");
  if (const Encoding packing = form.packing("data");
      packing.bits != 0 && batch == 0 && form.axis("data") == 0 && raises(form)) {
    return decode_rows(form.stored("data").take(form.input("indices")), packing);
  }
  const Term data = form.given("data");
  const auto [indices, outside] = along(form, form.input("indices"), form.integer("axis"));
  if (batch == 0 && !outside) return data.take(indices, form.integer("axis"));
  const int64_t ndim = form.ndim("data");
  const int64_t axis = form.axis("data");
  if (batch == 0) return with_fill(form, data.take(indices, axis), outside, ndim - axis - 1);
  const Term picked = emit("GatherND", {data.moved(ndim, axis, batch), indices.unsqueeze(-1)},
                           {{"batch_dims", batch}});
  return with_fill(form, picked, outside, ndim - batch - 1)
      .moved(form.result_ndim(), batch, axis, form.ndim("indices") - batch);
}

Term gather_nd(Form& form, const char* op) {
  const int64_t batch = form.integer("batch_dims");
  const auto [indices, outside] = coordinates(form, batch);
  const Term picked = emit(op, {form.given("data"), indices}, {{"batch_dims", batch}});
  if (!outside) return picked;
  return with_fill(form, picked, outside, form.result_ndim() - form.ndim("indices") + 1);
}

// The shape of `data`, with `sizes` in the place of an axis.
Term shape_with(Term data, int64_t axis, Term dims) {
  return concat({data.shape(0, axis), dims, data.shape(axis + 1, kEnd)});
}

Term take_along_axis(Form& form, const char* op) {
  const int64_t axis = form.axis("data");
  const Term one = form.list({1});
  const Term data = form[0];
  const Term given = form.input("indices");
  const auto [indices, outside] = along(form, given.expand(shape_with(data, axis, one)), axis);
  const Term picked =
      emit(op, {data.expand(shape_with(given, axis, one)), indices}, {{"axis", axis}});
  return outside ? where(outside, form.real("fill_value"), picked) : picked;
}

Term true_coordinates(Form& form, const char* input) {
  if (form.ndim(input) == 0) throw NoStandardForm();
  const bool is_mask = form.declared(input).dtype == STW_BOOL;
  const Term mask = is_mask ? form.given(input) : form.given(input).cast(STW_BOOL);
  return emit("Transpose", {emit("NonZero", {mask})});
}

Term nonzero(Form& form, const char* input) {
  return form.from_base(true_coordinates(form, input));
}

Term mask_select(Form& form, const char* input) {
  return emit("GatherND", {form.given("data"), true_coordinates(form, input)});
}

Term one_hot(Form& form, const char* /*op*/) {
  const Term classes = count_to(form.term(form.integer("classes")));
  return equal(form[0].unsqueeze(-1), classes).cast(form.integer("dtype"));
}

Term repeat(Form& form, const char* /*op*/) {
  const int64_t axis = form.integer("axis");
  const Term data = form.given("data");
  const Term counts = form[1].flat().expand(data.dim(axis).unsqueeze(0));
  const Term starts = emit("CumSum", {counts, 0}, {{"exclusive", int64_t{1}}});
  return data.take(segment_ids(starts, sum(counts, 0)), axis);
}

// Indices and source have one shape. What is dropped goes to a spare slice.
Term combine(Form& form, Term data, const Indices& at, Term source, int64_t axis,
             stw_reduce reduction) {
  Term indices = at.within;
  if (at.outside) {
    const Term dim = data.dim(axis);
    indices = where(at.outside, dim, where(less(indices, 0), indices + dim, indices));
    data = concat({data, filled(0.0, shape_with(data, axis, form.list({1})))}, axis);
  }
  const bool is_mean = reduction == STW_REDUCE_MEAN;
  const bool include_self = form.integer("include_self") != 0;
  const auto put = [&](Term into, double number, stw_reduce how) {
    return scatter(into, indices, filled(number, indices.shape()), axis, how);
  };
  if (!include_self && reduction != STW_REDUCE_NONE)
    data = put(data, identity_of(reduction), STW_REDUCE_NONE);
  Term out = scatter(data, indices, source, axis, is_mean ? stw_reduce{STW_REDUCE_SUM} : reduction);
  if (is_mean) {
    const Term start = filled(include_self ? 1.0 : 0.0, data.shape());
    const Term counts = emit("Max", {put(start, 1, STW_REDUCE_SUM), 1.0});
    out = form.working_type == STW_I64 ? floor_divide(out, counts) : out / counts;
  }
  return at.outside ? out.slice(axis, 0, -1) : out;
}

Term scatter_slices(Form& form, const char* source_name, stw_reduce reduction) {
  const int64_t axis = form.axis("data");
  const Term data = form[0];
  const Term given = form.input("indices");
  const Term listed = given.flat();
  const Term shape = shape_with(data, axis, listed.shape());
  Term source = form.input(source_name);
  if (std::string_view(source_name) == "value") source = source.reshape(form.list({}));
  source = source.expand(shape_with(data, axis, given.shape())).reshape(shape);
  const Term indices = listed.padded(form.ndim("data") - axis - 1).expand(shape);
  return combine(form, data, along(form, indices, axis), source, axis, reduction);
}

Term index_copy(Form& form, const char* source) {
  return scatter_slices(form, source, STW_REDUCE_NONE);
}

Term index_add(Form& form, const char* source) {
  return scatter_slices(form, source, STW_REDUCE_SUM);
}

Term index_reduce(Form& form, const char* source) {
  return scatter_slices(form, source, form.integer("reduce"));
}

Term scatter_along_axis(Form& form, const char* source) {
  const int64_t axis = form.axis("data");
  const Term data = form[0];
  const Term indices = form.input("indices").expand(shape_with(data, axis, form.list({1})));
  return combine(form, data, along(form, indices, axis), form.input(source).expand(indices.shape()),
                 axis, form.integer("reduce"));
}

// On the flat data, where each list of coordinates names a run of elements.
Term scatter_nd(Form& form, const char* source) {
  const Term data = form[0];
  const auto [given, outside] = coordinates(form, 0);
  const Term depth = given.dim(-1);
  std::vector<Term> sizes;  // of the data from each axis on
  sizes.reserve(STW_MAX_NDIM + 1);
  for (int64_t axis = 0; axis < form.ndim("data"); ++axis)
    sizes.push_back(reduce("ReduceProd", data.shape(axis, kEnd), {0}, kKeep));
  sizes.push_back(form.list({1}));
  const Term size_from = form.add_node("Concat", sizes, {{"axis", int64_t{0}}});

  const Term from_start = where(less(given, 0), given + addressed(form, given, 0), given);
  const Term starts =
      sum(from_start * size_from.take(count_to(depth) + 1), form.ndim("indices") - 1, kKeep);
  const Term places = starts + count_to(size_from.take(depth));
  const Term slice_shape = emit("Slice", {data.shape(), depth.unsqueeze(0), form.list({kEnd})});
  const Term values = form.input(source).expand(concat({given.shape(0, -1), slice_shape}));
  const Indices at = {places.flat(),
                      outside ? outside.unsqueeze(-1).expand(places.shape()).flat() : outside};
  return combine(form, data.flat(), at, values.flat(), 0, form.integer("reduce"))
      .reshape(data.shape());
}

constexpr Recipe kIndexingRecipes[] = {
    {"gather_nd", gather_nd, "GatherND"},
    {"index_add", index_add, "source"},
    {"index_copy", index_copy, "source"},
    {"index_fill", index_copy, "value"},
    {"index_reduce", index_reduce, "source"},
    {"mask_select", mask_select, "mask"},
    {"nonzero", nonzero, "data"},
    {"one_hot", one_hot},
    {"repeat", repeat},
    {"scatter_along_axis", scatter_along_axis, "source"},
    {"scatter_nd", scatter_nd, "source"},
    {"take", take},
    {"take_along_axis", take_along_axis, "GatherElements"},
};

}  // namespace

double identity_of(stw_reduce reduce) {
  switch (reduce) {
    case STW_REDUCE_PROD:
      return 1;
    case STW_REDUCE_MIN:
      return INFINITY;
    case STW_REDUCE_MAX:
      return -INFINITY;
    default:
      return 0;
  }
}

Term scatter(Term data, Term indices, Term source, int64_t axis, stw_reduce reduce) {
  const auto combined = [&](const char* reduction, int64_t since) {
    data.form->require_opset(since);
    return emit("ScatterElements", {data, indices, source},
                {{"axis", axis}, {"reduction", reduction}});
  };
  switch (reduce) {
    case STW_REDUCE_SUM:
      return combined("add", 16);
    case STW_REDUCE_PROD:
      return combined("mul", 16);
    case STW_REDUCE_MIN:
      return combined("min", 18);
    case STW_REDUCE_MAX:
      return combined("max", 18);
    default:
      return emit("ScatterElements", {data, indices, source}, {{"axis", axis}});
  }
}

std::span<const Recipe> indexing_recipes() { return kIndexingRecipes; }

}  // namespace stw::onnx::forms
