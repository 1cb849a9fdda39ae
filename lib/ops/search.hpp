// What `search` shares with its composition, and with the rewrite that makes one from a `top_k`.
#pragma once

#include "ops/pooling.hpp"

namespace stw::ops {

struct Ranking {
  stw_metric metric;
  bool nan_last;  // only the CPU's kernel can rank NaN first
};

// Operands that have been checked, but for the values of the indices.
struct Search {
  Tensor table;
  Tensor queries;     // [count, width], in the table's compute type
  Tensor bias;        // or null
  Tensor candidates;  // contiguous; or null
  Tensor excluded;    // contiguous; or null
  Segments lists;     // of `excluded`
  int64_t k;
  Ranking ranking;
};

struct Matches {
  Tensor values, positions;  // [count, k]; the values are in the compute type
};

// The score of a place that no row is left for.
constexpr double worst_score(stw_metric metric) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return metric == STW_METRIC_SQUARED_DISTANCE ? kInfinity : -kInfinity;
}

// search.cpp

// `search`, where NaN may also rank first, as it does by default in `top_k`.
std::array<Tensor, 2> ranked_search(Context& context, const Tensor& table, const Tensor& queries,
                                    const Tensor& bias, const Tensor& candidates,
                                    const Tensor& excluded, const Tensor& excluded_offsets,
                                    int64_t k, const Ranking& ranking, bool want_values,
                                    bool want_positions);

// search_composition.cpp

// The scores [count, n] of the rows at `positions`: [n] for all queries, or [count, n]. They count
// from 0, and -1 stands for a row of zeros.
Tensor scores_at(Context& context, const Search& search, const Tensor& positions);

// The definition of a search, made of other operators. Positions count from 0.
Matches compose_search(Context& context, const Search& search);

}  // namespace stw::ops
