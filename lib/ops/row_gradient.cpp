#include "ops/row_gradient.hpp"

namespace stw::ops {
namespace {

Tensor flat(Context& context, const Tensor& tensor) {
  return as_shape(context, tensor, {tensor.size()});
}

// Spelled out with recorded operators, which builds a row for each member.
Tensor sum_of_members(Context& context, const RowGradient& term, stw_dtype dtype) {
  Tensor values = as_type(context, term.values.get(), dtype);
  const Shape shape = {term.rows, values.shape()[1]};
  if (term.sources) values = rows_at(context, values, term.sources.get());
  if (term.scales) {
    values = multiply(context, values, reshape(context, term.scales.get(), {values.shape()[0], 1}));
  }
  return scatter_sum(context, shape, member_rows(context, term, shape[1]), values);
}

Tensor sum_of_winners(Context& context, const RowGradient& term, stw_dtype dtype) {
  Tensor values = as_type(context, term.values.get(), dtype);
  const Shape shape = {term.rows, values.shape()[1]};
  const Tensor& winners = term.winners.get();
  if (term.scales) {
    values = multiply(context, values, rows_at(context, flat(context, term.scales.get()), winners));
  }
  const Tensor rows = rows_at(context, member_rows(context, term, shape[1]).indices, winners, -1);
  return scatter_sum(context, shape, select_along(context, shape, rows, 0), values);
}

void add_term(Context& context, const RowGradient& term, const Tensor& sum, bool from_zero) {
  const Tensor& values = term.values.get();
  const int64_t width = values.shape()[1];
  context.launch(stw_scatter_args{.indices = indices_of(term.indices.get(), term.rows, term.rule),
                                  .outer = 1,
                                  .width = width,
                                  .reduce = STW_REDUCE_SUM,
                                  .include_self = 1,
                                  .start = from_zero ? STW_START_FROM_ZERO : STW_START_IN_PLACE,
                                  .source = Rows(context, values, 0, 1),
                                  .sources = term.sources.get().data<int64_t>(),
                                  .scales = term.scales.get().data(),
                                  .out = {sum.data(), sum.dtype(), 0, width},
                                  .any_order = !context.deterministic});
}

}  // namespace

Tensor gradient_rows(Context& context, const Tensor& incoming, int64_t last) {
  const Shape& shape = incoming.shape();
  if (!context.recording) return Rows::matrix(context, incoming, last);
  return reshape(context, incoming, {shape.count(0, last), shape.count(last, shape.ndim())});
}

Selection member_rows(Context& context, const RowGradient& term, int64_t width) {
  Tensor rows = flat(context, term.indices.get());
  stw_index_rule rule = term.rule;
  if (term.sources) {
    const Tensor in_a_bag = differs(context, term.sources.get(), -1);
    rows = choose(context, in_a_bag, add_integer(context, rows, -rule.base), -1);
    rule = kPositions;
    rule.skip = term.rule.skip;
  }
  return select_axis(context, {term.rows, width}, rows, 0, rule);
}

RowGradient with_rows(Context& context, const RowGradient& term, int64_t rows) {
  const int64_t parts = term.rows / rows;
  const Tensor ratio = upload(context, STW_I64, {}, &parts);
  const Tensor narrow = flat(context, term.indices.get());
  const Tensor wide = map(context, STW_MAP_DIVIDE, STW_I64, {narrow, ratio}, STW_I64);
  const Tensor part = subtract(context, narrow, multiply(context, wide, ratio));
  const Tensor& values = term.values.get();
  const Shape shape = {narrow.size(), parts, values.shape()[1]};
  const Tensor spread =
      scatter_sum(context, shape, select_axis(context, shape, part, 1, kPositions, 1), values);
  return {wide, kPositions, rows, Rows::matrix(context, spread, 1)};
}

RowGradient add_aligned(Context& context, const RowGradient& a, const RowGradient& b) {
  RowGradient sum = a;
  sum.values = add(context, a.values.get(), b.values.get());
  sum.indices = maximum(context, a.indices.get(), b.indices.get());
  return sum;
}

// Counting in a sorted copy keeps the cost to that of the indices, whatever the table's size.
void scale_by_frequency(Context& context, RowGradient& term) {
  const Tensor rows = member_rows(context, term, 0).indices;
  const Tensor sorted = sort(context, rows, 0);
  const Tensor counts = subtract(context, searchsorted(context, sorted, rows, {.right = 1}),
                                 searchsorted(context, sorted, rows));
  const stw_dtype dtype = compute_type(term.values.get().dtype());
  const Tensor shares = term.scales ? flat(context, term.scales.get()) : scalar(context, dtype, 1);
  term.scales = divide_by(context, shares, counts, dtype);
}

Tensor densify(Context& context, const autograd::Gradient& gradient, stw_dtype dtype,
               const Shape& shape) {
  if (gradient.terms.empty()) {
    return gradient.dense ? gradient.dense.get() : full(context, dtype, shape, 0);
  }
  // Sixteen-bit sums are rounded once, at the end.
  const bool one_launch = gradient.terms.size() == 1 && !gradient.dense && !context.recording &&
                          !gradient.terms[0].winners;
  const stw_dtype sum_dtype = one_launch ? dtype : compute_type(dtype);
  Tensor sum = gradient.dense ? cast(context, gradient.dense.get(), sum_dtype) : Tensor();
  for (const RowGradient& term : gradient.terms) {
    if (term.aligned) {
      const Tensor part = as_shape(context, as_type(context, term.values.get(), sum_dtype), shape);
      sum = sum ? add(context, sum, part) : gradient.terms.size() == 1 ? part : copy(context, part);
    } else if (term.winners || context.recording) {
      const auto spell_out = term.winners ? sum_of_winners : sum_of_members;
      const Tensor part = reshape(context, spell_out(context, term, sum_dtype), shape);
      sum = sum ? add(context, sum, part) : part;
    } else {
      const bool first = !sum;
      if (first) sum = context.allocate(sum_dtype, shape);
      RowGradient widened = term;
      if (sum_dtype != dtype) widened.values = as_type(context, term.values.get(), sum_dtype);
      add_term(context, widened, sum, first);
    }
  }
  return as_type(context, sum, dtype);
}

// The terms are renumbered for a table of only the rows that they touch. Its row 0 takes the
// members that were dropped.
[[gnu::cold]] std::array<Tensor, 2> merge(Context& context, const autograd::Gradient& gradient,
                                          stw_dtype dtype, const Shape& shape) {
  const RecordingScope unrecorded(context, false);
  if (gradient.dense || shape.count(0, shape.ndim()) == 0)
    return {Tensor(), densify(context, gradient, dtype, shape)};
  autograd::Gradient compact = gradient;
  Vector<Tensor> named = {constant(context, STW_I64, {1}, -1)};
  for (RowGradient& term : compact.terms) {
    if (term.rows != shape[0]) term = with_rows(context, term, shape[0]);
    named.push_back(exact_row_numbers(context, member_rows(context, term, 0), term.rows));
  }
  const auto [rows, places, no_counts] = unique(context, concat(context, named, 0), true, false);
  int64_t end = 1;
  for (RowGradient& term : compact.terms) {
    const int64_t start = std::exchange(end, end + term.indices.get().size());
    term.indices = slice(context, places, 0, start, end, 1);
    term.rule = kPositions;
    term.rule.base = context.index_base;
    term.rule.skip = 0;
    term.rows = rows.size();
    term.aligned = false;
  }
  const Tensor sums =
      densify(context, compact, dtype, Shape{rows.size()}.append(shape, 1, shape.ndim()));
  return {slice(context, rows, 0, 1, INT64_MAX, 1), slice(context, sums, 0, 1, INT64_MAX, 1)};
}

}  // namespace stw::ops
