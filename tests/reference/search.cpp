#include "reference/search.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {
namespace {

double pair_score(const double* row, const double* query, int64_t width, stw_metric metric) {
  double dot = 0, row_square = 0, query_square = 0, distance = 0;
  for (int64_t i = 0; i < width; ++i) {
    dot += row[i] * query[i];
    row_square += row[i] * row[i];
    query_square += query[i] * query[i];
    distance += (row[i] - query[i]) * (row[i] - query[i]);
  }
  if (metric != STW_METRIC_COSINE) return metric == STW_METRIC_DOT ? dot : distance;
  return row_square == 0 || query_square == 0 ? 0 : dot / std::sqrt(row_square * query_square);
}

const Values& steady_values(const Array& array) {
  return array.before_nudge.empty() ? array.values : array.before_nudge;
}

}  // namespace

Arrays search(const Array& table, const Array& queries, const Array& bias, const Array& candidates,
              std::vector<Values> excluded, int64_t k, stw_metric metric) {
  const int64_t rows = table.shape[0];
  const int64_t width = table.shape[1];
  const Lanes lanes(queries.shape, -1);
  const Ordering ordering{.descending = metric != STW_METRIC_SQUARED_DISTANCE, .nan_last = true};
  const Shape shape = with_extent(queries.shape, queries.ndim() - 1, k);
  Array values(queries.dtype, shape, ordering.descending ? -kInfinity : kInfinity);
  Array positions(STW_I64, shape, kNowhere);
  excluded.resize(lanes.count());
  for (int64_t query = 0; query < lanes.count(); ++query) {
    const auto score = [&](int64_t row, const Values& all_rows, const Values& all_queries,
                           const Values& biases) {
      return pair_score(all_rows.data() + row * width, all_queries.data() + query * width, width,
                        metric) +
             (bias.missing() ? 0 : biases[row]);
    };
    std::vector<bool> is_open(rows, candidates.missing());
    const int64_t listed = candidates.missing() ? 0 : candidates.shape.back();
    for (int64_t i = 0; i < listed; ++i)
      is_open[candidates.index(candidates.ndim() == 2 ? query * listed + i : i)] = true;
    for (const double row : excluded[query]) is_open[static_cast<size_t>(row)] = false;

    std::vector<std::pair<double, int64_t>> ranked;
    for (int64_t row = 0; row < rows; ++row) {
      if (is_open[row])
        ranked.emplace_back(
            score(row, steady_values(table), steady_values(queries), steady_values(bias)), row);
    }
    std::stable_sort(ranked.begin(), ranked.end(), [&](const auto& first, const auto& second) {
      return ordering.precedes(first.first, second.first);
    });
    for (int64_t i = 0; i < std::min<int64_t>(k, std::ssize(ranked)); ++i) {
      values[query * k + i] = score(ranked[i].second, table.values, queries.values, bias.values);
      positions[query * k + i] = static_cast<double>(ranked[i].second);
    }
  }
  return {values, as_positions(positions)};
}

}  // namespace strewn::tests::reference
