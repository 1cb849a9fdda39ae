// Tables, bags and segments: gathered rows, which are scattered to their segments.

#include "onnx/export/form.hpp"

namespace stw::onnx::forms {
namespace {

// Which segment each member is in. With no ids, members are [segments, length, ...].
struct Segments {
  // `members` has `ndim` axes, counted as if it had ids.
  Term combine(Term members, int64_t ndim, stw_reduce reduction) const {
    if (!ids) {
      if (reduction == STW_REDUCE_SUM) return sum(members, 1);
      return reduce(reduction == STW_REDUCE_MIN ? "ReduceMin" : "ReduceMax", members, {1});
    }
    const Term shape = concat({count.unsqueeze(0), members.shape(1, kEnd)});
    return scatter(filled(identity_of(reduction), shape),
                   ids.padded(ndim - 1).expand(members.shape()), members, 0, reduction);
  }

  // A member counts for its share, and a segment with no share at all gets `fill`.
  Term pool(Term members, int64_t ndim, stw_reduce reduction, Term shares, double fill = 0) const {
    const bool is_mean = reduction == STW_REDUCE_MEAN;
    Term out = combine(members, ndim, is_mean ? stw_reduce{STW_REDUCE_SUM} : reduction);
    if (reduction == STW_REDUCE_SUM && fill == 0) return out;
    if (!shares) shares = filled(1.0, members.shape(0, ids ? 1 : 2));
    const Term total = combine(shares, 1, STW_REDUCE_SUM).padded(ndim - 1);
    if (is_mean) out = out.form->working_type == STW_I64 ? floor_divide(out, total) : out / total;
    return where(equal(total, 0.0), fill, out);
  }

  Term ids;
  Term count;  // 0-d
};

// `offsets` has an entry past the last segment.
Segments between(Term offsets, Term members) {
  return {segment_ids(offsets, members.dim(0)), offsets.size() - 1};
}

// The numbers whose little-endian bytes are the last axis of `bytes`, which it keeps.
Term decode_float(Term bytes, int64_t size) {
  const double fraction_end = size == 4 ? 0x1p23 : 0x1p10;
  const double exponent_end = size == 4 ? 256 : 32;
  const Term places = bytes.form->list({1, 1 << 8, 1 << 16, 1 << 24}).slice(0, 0, size);
  const Term bits = emit("MatMul", {bytes.cast(STW_F64), places.cast(STW_F64).unsqueeze(1)});
  const Term top = emit("Floor", {bits / fraction_end});
  const Term sign = emit("Floor", {top / exponent_end});
  const Term exponent = top - sign * exponent_end;
  // Subnormal numbers have no leading 1, and the power of the least normal ones.
  const Term significand = bits / fraction_end - top + emit("Min", {exponent, 1.0});
  const Term power = emit("Pow", {2.0, emit("Max", {exponent, 1.0}) - (exponent_end / 2 - 1)});
  return ((1.0 - sign * 2.0) * significand * power).cast(STW_F32);
}

// It sets the working type to that of the rows.
Term rows_of(Form& form, const char* table, int64_t item, Term ids) {
  const Term stored = ids ? form.stored(table, item).take(ids) : form.stored(table, item);
  const stw_dtype dtype = form.declared(table, item).dtype;
  if (const Encoding packing = form.packing(table, item); packing.bits != 0)
    return decode_rows(stored, packing);
  // An input of bytes may be a quantised table, or not.
  if (dtype == STW_U8 && !form.declared(table, item).initializer) throw NoStandardForm();
  return form.widened(stored, dtype);
}

Term embedding(Form& form, const char* table) { return rows_of(form, table, 0, form[1]); }
Term dequantize_rows(Form& form, const char* table) { return rows_of(form, table, 0, {}); }

Term bag(Form& form, const char* table, int64_t item) {
  const stw_reduce reduction = form.integer("reduce");
  const Term ids = form.input("indices", item);
  const Term offsets = form.input("offsets", item);
  Term shares = form.input("weights", item);
  Term rows = rows_of(form, table, item, ids);
  if (shares) rows = rows * shares.unsqueeze(-1);
  if (const int64_t padding = form.integer("padding_index"); padding >= form.base()) {
    const Term is_padding = equal(ids, padding - form.base());
    rows = where(is_padding.unsqueeze(-1), identity_of(reduction), rows);
    shares = where(is_padding, 0.0, shares ? shares : form.term(1.0));
  }
  if (!offsets) return Segments().pool(rows, 2, reduction, shares);
  // The ids after a last offset make one more bag, which is left out.
  const Segments bags = {segment_ids(offsets, ids.size()), offsets.size()};
  const Term out = bags.pool(rows, 2, reduction, shares);
  return form.integer("include_last_offset") ? out.slice(0, 0, -1) : out;
}

Term embedding_bag(Form& form, const char* table) { return bag(form, table, 0); }

Term multi_embedding_bag(Form& form, const char* tables) {
  std::vector<Term> parts;
  parts.reserve(static_cast<size_t>(form.list_length()));
  for (int64_t item = 0; item < form.list_length(); ++item)
    parts.push_back(bag(form, tables, item));
  return form.add_node("Concat", parts, {{"axis", int64_t{1}}});
}

Term aggregate(Form& form, const char* /*op*/) {
  const int64_t ndim = form.ndim("features");
  const Term weights = form.input("weights");
  Term messages = form[0].take(form.input("neighbors"));
  if (weights) messages = messages * weights.padded(ndim - form.ndim("weights"));
  return between(form.input("offsets"), messages).pool(messages, ndim, form.integer("reduce"), {});
}

// With `order`, the members are those rows of the data.
Term reduce_segments(Form& form, const Segments& segments, Term members, Term order) {
  const int64_t ndim = form.ndim("data");
  const Term out =
      segments.pool(members, ndim, form.integer("reduce"), {}, form.real("fill_value"));
  if (!form.wants(1)) return out;
  const Term count = members.dim(0);
  const Term numbers = count_to(count);
  const Term winners =
      where(equal(members, out.take(segments.ids)), numbers.padded(ndim - 1), count);
  const Term first =
      scatter(count.expand(out.shape()), segments.ids.padded(ndim - 1).expand(members.shape()),
              winners, 0, STW_REDUCE_MIN);
  form.give(1, form.from_base(concat({order ? order : numbers, form.list({-1})}).take(first)));
  return out;
}

Term segment_reduce(Form& form, const char* /*op*/) {
  const Term order = form.input("order");
  const Term members = order ? form[0].take(order) : form[0];
  return reduce_segments(form, between(form.input("offsets"), members), members, order);
}

Segments by_ids(Form& form) { return {form.input("ids"), form.term(form.integer("segments"))}; }

Term unsorted_segment_reduce(Form& form, const char* /*op*/) {
  return reduce_segments(form, by_ids(form), form[0], {});
}

Term softmax_within(Form& form, const Segments& segments, Term data) {
  const int64_t ndim = form.ndim("data");
  const Term tops = segments.combine(data, ndim, STW_REDUCE_MAX);
  const Term powers = emit("Exp", {data - tops.take(segments.ids)});
  return powers / segments.combine(powers, ndim, STW_REDUCE_SUM).take(segments.ids);
}

Term segment_softmax(Form& form, const char* /*op*/) {
  const Term data = form[0];
  Segments segments = between(form.input("offsets"), data);
  if (const Term order = form.input("order"))
    segments.ids = scatter(order, order, segments.ids, 0, STW_REDUCE_NONE);
  return softmax_within(form, segments, data);
}

Term unsorted_segment_softmax(Form& form, const char* /*op*/) {
  return softmax_within(form, by_ids(form), form[0]);
}

// One running sum serves all rays, in f64, and each takes away what came before it.
Term composite_rays(Form& form, const char* /*op*/) {
  constexpr double kOpaqueDepth = 750;  // beyond it, no light is left in f64
  form.working_type = STW_F64;
  form.casts_results = true;
  const Term offsets = form.input("offsets");
  const Term depths = emit("Min", {form[0].cast(STW_F64) * form[1].cast(STW_F64), kOpaqueDepth});
  const Segments rays = between(offsets, depths);
  const Term running = emit("CumSum", {depths, 0}, {{"exclusive", int64_t{1}}});
  const Term reached = running.take(offsets.take(rays.ids)) - running;
  const Term weights = emit("Exp", {reached}) - emit("Exp", {reached - depths});
  const Term out = rays.combine(form[2].cast(STW_F64) * weights.unsqueeze(-1), 2, STW_REDUCE_SUM);
  if (form.wants(1)) form.give(1, rays.combine(weights, 1, STW_REDUCE_SUM));
  form.give(2, weights);
  return out;
}

constexpr Recipe kPoolingRecipes[] = {
    {"aggregate", aggregate},
    {"composite_rays", composite_rays},
    {"dequantize_rows", dequantize_rows, "table"},
    {"embedding", embedding, "table"},
    {"embedding_bag", embedding_bag, "table"},
    {"multi_embedding_bag", multi_embedding_bag, "tables"},
    {"segment_reduce", segment_reduce},
    {"segment_softmax", segment_softmax},
    {"unsorted_segment_reduce", unsorted_segment_reduce},
    {"unsorted_segment_softmax", unsorted_segment_softmax},
};

}  // namespace

Term segment_ids(Term starts, Term count) {
  const Term marks = scatter(filled(0, (count + 1).unsqueeze(0)), starts, filled(1, starts.shape()),
                             0, STW_REDUCE_SUM);
  return emit("CumSum", {marks.slice(0, 0, -1), 0}) - 1;
}

Term decode_rows(Term bytes, const Encoding& packing) {
  Form& form = *bytes.form;
  const int64_t size = packing.bits / 2;  // of the scale, and of the bias
  form.working_type = STW_F64;
  const Term scale = decode_float(bytes.slice(-1, -2 * size, -size), size);
  const Term bias = decode_float(bytes.slice(-1, -size, kEnd), size);
  form.working_type = STW_F32;
  Term codes = bytes.slice(-1, 0, -2 * size).cast(STW_F32);
  if (packing.bits == 4) {
    const Term columns = count_to(form.term(packing.width));
    const Term pairs = codes.take(columns / 2, -1);
    const Term high = emit("Floor", {pairs / 16.0});
    codes = where(equal(emit("Mod", {columns, 2}), 0), pairs - high * 16.0, high);
  }
  return codes * scale + bias;
}

std::span<const Recipe> pooling_recipes() { return kPoolingRecipes; }

}  // namespace stw::onnx::forms
