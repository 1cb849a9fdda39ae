#include "ops/row_gradient.hpp"

#include <numeric>

namespace stw::ops {
namespace {

Tensor flat(Context& context, const Tensor& tensor) {
  return as_shape(context, tensor, {tensor.size()});
}

// Densifies a term with operators that autograd records. It materialises one row for each member.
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

Tensor without_first(Context& context, const Tensor& tensor) {
  return slice(context, tensor, 0, 1, INT64_MAX, 1);
}

// Renumbers rows for a compact table of only those that occur. Row 0 of it takes the dropped
// members.
struct Compaction {
  Compaction(Context& context, Vector<Tensor> positions) {
    positions.push_back(constant(context, STW_I64, {1}, -1));
    const auto [distinct, inverse, no_counts] =
        unique(context, concat(context, positions, 0), true, false);
    rows = distinct;
    places = add_integer(context, inverse, -context.index_base);
  }

  Tensor rows;    // -1, then the rows that occur, sorted
  Tensor places;  // the new number of each position, in the order given
};

// Coalesces terms, which must all have the same number of rows.
RowGradient sum_by_row(Context& context, Vector<RowGradient> terms, stw_dtype dtype) {
  const int64_t rows = terms[0].rows;
  const int64_t width = terms[0].values.get().shape()[1];
  const bool sliced = std::ranges::all_of(terms, &RowGradient::sliced);
  Vector<Tensor> named;
  for (const RowGradient& term : terms) named.push_back(member_positions(context, term));
  const Compaction compact(context, std::move(named));
  int64_t end = 0;
  for (RowGradient& term : terms) {
    const int64_t start = std::exchange(end, end + term.indices.get().size());
    term.indices = slice(context, compact.places, 0, start, end, 1);
    term.rule = kPositions;
    term.rule.skip = 0;
    term.rows = compact.rows.size();
    term.aligned = false;
  }
  const Tensor sums = densify(context, {{}, std::move(terms)}, dtype, {compact.rows.size(), width});
  return {.indices = without_first(context, compact.rows),
          .rule = kPositions,
          .rows = rows,
          .values = without_first(context, sums),
          .sliced = sliced};
}

// Cuts each row into `parts`.
RowGradient split_rows(Context& context, const RowGradient& given, int64_t parts) {
  if (parts == 1) return given;
  const RowGradient term = plain(context, given);
  const Tensor& values = term.values.get();
  const Shape shape = {values.shape()[0], parts, values.shape()[1] / parts};
  return {.indices = part_positions(context, member_positions(context, term), parts),
          .rule = kPositions,
          .rows = term.rows * parts,
          .values = Rows::matrix(context, reshape(context, values, shape), 2),
          .sliced = term.sliced};
}

// Joins each `parts` consecutive rows into one. Members that land in the same new row are summed,
// so the values are never larger than the rows touched.
RowGradient join_rows(Context& context, const RowGradient& given, int64_t parts) {
  if (parts == 1) return given;
  const RowGradient term = plain(context, given);
  const Tensor ratio = integer(context, parts);
  const Tensor narrow = member_positions(context, term);
  const Compaction compact(context, {floor_divide(context, narrow, ratio)});
  const Tensor places = slice(context, compact.places, 0, 0, narrow.size(), 1);
  const Tensor slots =
      add(context, multiply(context, places, ratio), remainder(context, narrow, ratio));
  const Tensor values = as_compute_type(context, term.values.get());
  const int64_t width = values.shape()[1];
  const Shape shape = {compact.rows.size() * parts, width};
  const Tensor sums = scatter_sum(context, shape, select_axis(context, shape, slots, 0), values);
  return {.indices = without_first(context, compact.rows),
          .rule = kPositions,
          .rows = term.rows / parts,
          .values =
              without_first(context, reshape(context, sums, {compact.rows.size(), parts * width})),
          .sliced = term.sliced};
}

RowGradient merged(Context& context, std::span<const RowGradient> terms, stw_dtype dtype,
                   int64_t rows) {
  const RecordingScope unrecorded(context, false);
  Vector<RowGradient> alike;
  for (const RowGradient& term : terms) alike.push_back(with_rows(context, term, rows));
  return sum_by_row(context, std::move(alike), dtype);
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

Tensor member_positions(Context& context, const RowGradient& term) {
  return exact_row_numbers(context, member_rows(context, term, 0), term.rows);
}

int64_t row_axes(const Shape& shape, int64_t rows) {
  int64_t axes = 1;
  while (shape.count(0, axes) % rows != 0) ++axes;
  return axes;
}

RowGradient plain(Context& context, const RowGradient& term) {
  if (!term.sources && !term.scales && !term.winners) return term;
  return sum_by_row(context, {term}, compute_type(term.values.get().dtype()));
}

RowGradient with_rows(Context& context, const RowGradient& term, int64_t rows) {
  if (term.rows == rows) return term;
  const int64_t finest = std::lcm(term.rows, rows);
  return join_rows(context, split_rows(context, term, finest / term.rows), finest / rows);
}

RowGradient add_aligned(Context& context, const RowGradient& a, const RowGradient& b) {
  RowGradient sum = a;
  sum.values = add(context, a.values.get(), b.values.get());
  sum.indices = maximum(context, a.indices.get(), b.indices.get());
  return sum;
}

// Counts in a sorted copy of the indices, so that the cost does not depend on the table's size.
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
    return gradient.dense ? as_type(context, gradient.dense.get(), dtype)
                          : full(context, dtype, shape, 0);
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
      const auto densify_term = term.winners ? sum_of_winners : sum_of_members;
      const Tensor part = reshape(context, densify_term(context, term, sum_dtype), shape);
      sum = sum ? add(context, sum, part) : part;
    } else {
      const bool first = !sum;
      if (first) sum = context.allocate(sum_dtype, shape);
      RowGradient widened = term;
      if (!is_half(sum_dtype)) widened.values = as_type(context, term.values.get(), sum_dtype);
      add_term(context, widened, sum, first);
    }
  }
  return as_type(context, sum, dtype);
}

RowGradient merge_terms(Context& context, std::span<const RowGradient> terms, stw_dtype dtype,
                        const Shape& shape) {
  if (shape.count() == 0) {
    return {context.allocate(STW_I64, {0}), kPositions, terms[0].rows,
            context.allocate(compute_type(dtype), terms[0].values.get().shape().with(0, 0))};
  }
  return merged(context, terms, compute_type(dtype),
                std::ranges::min(terms, {}, &RowGradient::rows).rows);
}

[[gnu::cold]] std::array<Tensor, 2> merge(Context& context, const autograd::Gradient& gradient,
                                          stw_dtype dtype, const Shape& shape) {
  const RecordingScope unrecorded(context, false);
  if (!gradient.is_row_sparse() || shape.count() == 0)
    return {Tensor(), densify(context, gradient, dtype, shape)};
  const RowGradient sum = merged(context, gradient.terms, dtype, shape[0]);
  const Tensor& rows = sum.indices.get();
  return {rows, reshape(context, sum.values.get(), shape.with(0, rows.size()))};
}

}  // namespace stw::ops
