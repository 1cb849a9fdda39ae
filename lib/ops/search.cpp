// Top-k search: its checks, its launch and its gradient.

#include "ops/search.hpp"

#include "ops/exclusions.hpp"

namespace stw::ops {
namespace {

void require_type_for_table(const Tensor& operand, const Tensor& table, const char* argument) {
  if (operand.dtype() != compute_type(table.dtype()))
    require_type(operand, table.dtype(), argument);
}

// The kernel's scores are kept, since the composition's may round to another order. Their gradient
// is that of the composition on the rows that were found.
void record_scores(Context& context, const Search& search, const Matches& found) {
  const Tensor rows = add_integer(context, found.positions, -context.index_base);
  record(found.values, {scores_at(context, search, rows)},
         [filled = Saved(differs(context, rows, -1))](Backward& back) {
           back.give(0, choose(back.context, filled.get(), back.incoming, 0));
         });
}

stw_search_args search_arguments(Context& context, const Search& search) {
  const int64_t rows = search.table.shape()[0];
  const StridedRows table = strided_rows(search.table.stored(), 0, 1).value();
  stw_search_args args = {.table = table.rows,
                          .column_stride = table.column_stride,
                          .bits = search.table.encoding().bits,
                          .rows = rows,
                          .width = search.table.shape()[1],
                          .query_count = search.queries.shape()[0],
                          .metric = search.ranking.metric,
                          .candidate_count = rows,
                          .k = search.k,
                          .nan_last = search.ranking.nan_last};
  if (const Tensor& bias = search.bias)
    args.bias = {bias.data(), bias.dtype(), 0, bias.strides()[0]};
  if (const Tensor& candidates = search.candidates) {
    args.candidates = indices_of(candidates, rows, id_rule(context, "candidates"));
    args.candidate_count = candidates.shape().back();
    args.candidate_stride = candidates.ndim() == 2 ? args.candidate_count : 0;
  }
  if (search.excluded) {
    args.excluded = indices_of(search.excluded, rows, id_rule(context, "excluded"));
    args.lists = search.lists.described();
  }
  return args;
}

Matches find_matches(Context& context, const Search& search) {
  const RecordingScope unrecorded(context, false);
  stw_search_args args = search_arguments(context, search);
  if (context.device() && !context.device()->supports(STW_KERNEL_search, &args)) {
    const Matches found = compose_search(context, search);
    return {found.values, add_integer(context, found.positions, context.index_base)};
  }
  const Tensor queries = contiguous(context, search.queries);
  const Shape shape = {args.query_count, search.k};
  Matches found = {context.allocate(queries.dtype(), shape), context.allocate(STW_I64, shape)};
  args.queries = queries.data();
  args.base = context.index_base;
  args.values = found.values.data();
  args.positions = found.positions.data<int64_t>();
  // A fault does not say which list it is in, so with both its position is given as one number.
  const Tensor& listed = search.candidates ? search.candidates : search.excluded;
  const bool has_one_list = listed && !(search.candidates && search.excluded);
  context.launch(args, {has_one_list ? &listed.shape() : nullptr, &search.table.shape()});
  return found;
}

}  // namespace

std::array<Tensor, 2> ranked_search(Context& context, const Tensor& table, const Tensor& queries,
                                    const Tensor& bias, const Tensor& candidates,
                                    const Tensor& excluded, const Tensor& excluded_offsets,
                                    int64_t k, const Ranking& ranking, bool want_values,
                                    bool want_positions) {
  require_ndim(table, 2, "table");
  require_floating(table.dtype(), "table");
  require_axes(queries, "queries");
  require_type_for_table(queries, table, "queries");
  const int64_t last = queries.ndim() - 1;
  const int64_t count = queries.shape().count(0, last);
  const int64_t width = table.shape()[1];
  require_shape(queries, queries.shape().with(last, width), "queries");
  if (bias) {
    require_type_for_table(bias, table, "bias");
    require_shape(bias, {table.shape()[0]}, "bias");
  }
  if (candidates && candidates.ndim() != 1) {
    require_ndim(candidates, 2, "candidates");
    require_shape(candidates, {count, candidates.shape()[1]}, "candidates");
  }
  if (excluded_offsets && !excluded) {
    fail(STW_ERROR_ARGUMENT, "excluded", "excluded is null, and excluded_offsets is not");
  }
  require_count(k, "k");
  require_among(ranking.metric, STW_METRIC_DOT, STW_METRIC_SQUARED_DISTANCE, "metric");

  const Search operands = {
      .table = table,
      .queries = as_compute_type(context, as_shape(context, queries, {count, width})),
      .bias = bias,
      .candidates = contiguous(context, candidates),
      .excluded = contiguous(context, excluded),
      .lists = excluded ? exclusion_lists(context, excluded, excluded_offsets, count) : Segments(),
      .k = k,
      .ranking = ranking};
  const Matches found = find_matches(context, operands);
  if (want_values && wants_gradient(context, table, queries, bias)) {
    record_scores(context, operands, found);
  }
  const Shape shape = queries.shape().with(last, k);
  return {want_values ? as_shape(context, as_type(context, found.values, queries.dtype()), shape)
                      : Tensor(),
          want_positions ? as_shape(context, found.positions, shape) : Tensor()};
}

std::array<Tensor, 2> search(Context& context, const Tensor& table, const Tensor& queries,
                             const Tensor& bias, const Tensor& candidates, const Tensor& excluded,
                             const Tensor& excluded_offsets, int64_t k,
                             const SearchOptions& options, bool want_values, bool want_positions) {
  return ranked_search(context, table, queries, bias, candidates, excluded, excluded_offsets, k,
                       {options.metric, true}, want_values, want_positions);
}

}  // namespace stw::ops
