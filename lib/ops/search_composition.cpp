// A search made of other operators. It runs on devices that have no kernel for one, and gives the
// gradients on all.

#include "ops/quantized.hpp"
#include "ops/search.hpp"
#include "ops/selection.hpp"

namespace stw::ops {
namespace {

// A chunk of the search makes temporaries of about this many elements, unless k alone needs more.
constexpr int64_t kChunkElements = 1 << 22;
constexpr int64_t kChunkQueries = 256;

// The rows in the compute type. Their gradient is row-sparse.
Tensor picked_rows(Context& context, const Tensor& table, const Tensor& places) {
  const Tensor flat = as_shape(context, places, {places.size()});
  Selection selection = select_axis(context, table.stored().shape(), flat, 0);
  selection.sparse = true;
  const Tensor rows = with_encoding(gather(context, table.stored(), selection), table.encoding());
  return as_shape(context, as_compute_type(context, decoded(context, rows)),
                  places.shape() + table.shape().part(1, table.ndim()));
}

// Each is first divided by its largest magnitude, so that no square overflows or vanishes.
Tensor unit_vectors(Context& context, const Tensor& vectors) {
  if (vectors.size() == 0) return vectors;
  const Tensor peaks = max(context, abs(context, vectors.detached()), {-1}, {.keep_axes = 1});
  const Tensor nonzero = differs(context, peaks, 0);
  const Tensor scaled = divide(context, vectors, choose(context, nonzero, peaks, 1));
  return choose(context, nonzero, l2_normalize(context, choose(context, nonzero, scaled, 1), -1),
                0);
}

Tensor columns_of(Context& context, const Tensor& data, int64_t first, int64_t count) {
  return slice(context, data, data.ndim() - 1, first, first + count, 1);
}

Tensor reordered(Context& context, const Tensor& data, const Tensor& order) {
  return gather(context, data, select_along(context, data.shape(), order, data.ndim() - 1));
}

Tensor checked_rows(Context& context, const Tensor& indices, int64_t rows, const char* name) {
  const Selection listed = select_axis(context, {rows}, indices, 0, id_rule(context, name));
  return all_row_numbers(context, listed, {rows});
}

// Each list rising, so that the earlier row wins a tie, and with -1 in place of each repeat.
Tensor distinct_candidates(Context& context, const Search& search) {
  const Shape& shape = search.candidates.shape();
  Tensor rows = reshape(
      context, checked_rows(context, search.candidates, search.table.shape()[0], "candidates"),
      shape);
  if (rows.size() == 0) return rows;
  const Tensor sorted = sort(context, rows, -1);
  const Tensor before[] = {constant(context, STW_I64, shape.with(shape.ndim() - 1, 1), -1),
                           columns_of(context, sorted, 0, shape.back() - 1)};
  return choose(context, not_equal(context, sorted, concat(context, before, -1)), sorted, -1);
}

// Every exclusion as the number `list * rows + row`, in one sorted array.
class ExcludedPairs {
 public:
  ExcludedPairs(Context& context, const Search& search)
      : context_(context), list_step_(search.lists.layout.count > 1 ? search.table.shape()[0] : 0) {
    if (!search.excluded) return;
    const Tensor lists = label_segments(context, search.lists);
    if (search.lists.layout.count == 0) return;
    const Tensor rows = checked_rows(context, search.excluded, search.table.shape()[0], "excluded");
    sorted_ = sort(context, numbers(lists, rows), 0);
  }

  // `rows` [count, n] of the queries from `first` on, with -1 for those that are excluded.
  Tensor without_excluded(const Tensor& rows, int64_t first) const {
    if (!sorted_) return rows;
    const int64_t count = rows.shape()[0];
    const Tensor lists = add_integer(context_, positions(context_, count), first);
    const Tensor pairs = numbers(reshape(context_, lists, {count, 1}), rows);
    const Tensor absent = equal(context_, searchsorted(context_, sorted_, pairs),
                                searchsorted(context_, sorted_, pairs, {.right = 1}));
    return choose(context_, absent, rows, -1);
  }

 private:
  Tensor numbers(const Tensor& lists, const Tensor& rows) const {
    return add(context_, multiply(context_, lists, integer(context_, list_step_)), rows);
  }

  Context& context_;
  int64_t list_step_;
  Tensor sorted_;
};

// The best k of both. It sorts by score, and then, stably, puts the places with no row last.
Matches best_of(Context& context, const Search& search, const Matches& earlier,
                const Matches& later) {
  const Tensor values = concat(context, std::array{earlier.values, later.values}, 1);
  const Tensor rows = concat(context, std::array{earlier.positions, later.positions}, 1);
  const Tensor by_score = sorting_order(
      context,
      search.ranking.metric == STW_METRIC_SQUARED_DISTANCE ? values : negate(context, values));
  const Tensor unfilled = less(context, reordered(context, rows, by_score), integer(context, 0));
  const Tensor order = reordered(
      context, by_score, columns_of(context, sorting_order(context, unfilled), 0, search.k));
  return {reordered(context, values, order), reordered(context, rows, order)};
}

// For the few queries of `search`, which are those from `first` on. `candidates` may be null.
Matches search_in_chunks(Context& context, const Search& search, const Tensor& candidates,
                         const ExcludedPairs& excluded, int64_t first) {
  const int64_t count = search.queries.shape()[0];
  const int64_t width = search.queries.shape()[1];
  const int64_t rows = candidates ? candidates.shape().back() : search.table.shape()[0];
  const bool is_product = search.ranking.metric != STW_METRIC_SQUARED_DISTANCE &&
                          !(candidates && candidates.ndim() == 2);
  const int64_t per_row = is_product ? count + width : count * (width + 1);
  const int64_t chunk = std::max({kChunkElements / per_row, search.k, int64_t{1}});
  const double worst = worst_score(search.ranking.metric);
  Matches best = {constant(context, search.queries.dtype(), {count, search.k}, worst),
                  constant(context, STW_I64, {count, search.k}, -1)};
  for (int64_t start = 0; start < rows; start += chunk) {
    const int64_t length = std::min(chunk, rows - start);
    const Tensor places = candidates ? columns_of(context, candidates, start, length)
                                     : add_integer(context, positions(context, length), start);
    const Tensor kept = excluded.without_excluded(expand(context, places, {count, length}), first);
    best = best_of(context, search, best, {scores_at(context, search, places), kept});
  }
  return {choose(context, differs(context, best.positions, -1), best.values, worst),
          best.positions};
}

}  // namespace

Tensor scores_at(Context& context, const Search& search, const Tensor& positions) {
  Tensor rows = picked_rows(context, search.table, positions);
  Tensor queries = search.queries;
  if (search.ranking.metric == STW_METRIC_COSINE) {
    rows = unit_vectors(context, rows);
    queries = unit_vectors(context, queries);
  }
  const Tensor each = reshape(context, queries, {queries.shape()[0], 1, queries.shape()[1]});
  Tensor scores;
  if (search.ranking.metric == STW_METRIC_SQUARED_DISTANCE) {
    scores = sum(context, square(context, subtract(context, rows, each)), {2});
  } else {
    scores = rows.ndim() == 2 ? linear(context, queries, rows, {}) : row_dots(context, rows, each);
  }
  return search.bias ? add(context, scores, picked_rows(context, search.bias, positions)) : scores;
}

Matches compose_search(Context& context, const Search& search) {
  const Tensor candidates = search.candidates ? distinct_candidates(context, search) : Tensor();
  const ExcludedPairs excluded(context, search);
  const Shape shape = {search.queries.shape()[0], search.k};
  Matches found = {context.allocate(search.queries.dtype(), shape),
                   context.allocate(STW_I64, shape)};
  for (int64_t first = 0; first < shape[0] && search.k > 0; first += kChunkQueries) {
    const auto part = [&](const Tensor& all) {
      return slice(context, all, 0, first, first + kChunkQueries, 1);
    };
    Search few = search;
    few.queries = part(search.queries);
    const bool has_own_lists = candidates && candidates.ndim() == 2;
    const Matches best = search_in_chunks(
        context, few, has_own_lists ? part(candidates) : candidates, excluded, first);
    copy_elements(context, best.values, part(found.values));
    copy_elements(context, best.positions, part(found.positions));
  }
  return found;
}

}  // namespace stw::ops
