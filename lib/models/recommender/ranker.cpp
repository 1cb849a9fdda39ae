#include "models/recommender/ranker.hpp"

#include <cfloat>

#include "ops/operators.hpp"
#include "text/texts.hpp"

namespace stw::models::recommender {
namespace {

// A search reads the table once for this many queries.
constexpr int64_t kQueriesPerSearch = 64;
// The sum of an item that the user has.
constexpr float kExcluded = -1;

}  // namespace

Ranking::iterator sort_best(Ranking& items, int64_t k) {
  const auto end = items.begin() + std::min<int64_t>(k, std::ssize(items));
  std::partial_sort(items.begin(), end, items.end(), [](const Scored& a, const Scored& b) {
    return a.score > b.score || (a.score == b.score && a.item < b.item);
  });
  return end;
}

// Counts of plays say little beyond the first, so they grow by the root of their logarithm.
float Ranker::strength(const List& history, int64_t place) const {
  const float weight = history.weights[place] / unit_weight;
  const float own = weight <= 1 ? weight : std::sqrt(std::log2(1 + std::min(weight, 1e30F)));
  if (!history.ratings) return own;
  // With no branch on the rating, which none could predict.
  const float lacking = std::max(least_liked - history.ratings[place], 0.0F);
  return own * std::max(1 - lacking / std::max(least_liked - most_disliked, FLT_MIN), 0.0F);
}

Vector<float> Ranker::strengths(const List& history) const {
  Vector<float> all(history.ids.size());
  for (int64_t place = 0; place < history.size(); ++place) all[place] = strength(history, place);
  return all;
}

// The latest event gains `recency` times the history's length, the one before it half of that, and
// so on.
Vector<float> Ranker::emphases(const List& history) const {
  Vector<float> all = strengths(history);
  float age = static_cast<float>(std::ranges::count_if(all, [](float own) { return own > 0; }));
  const float bonus = recency * age;
  for (float& own : all) {
    if (own > 0) own *= 1 + bonus / age--;
  }
  return all;
}

float Ranker::sum_vectors(std::span<const int32_t> history, std::span<const float> weights,
                          float* out) const {
  Draft liked;
  float total = 0;
  for (size_t place = 0; place < history.size(); ++place) {
    const int32_t item = history[place];
    const float own = weights[place];
    total += own;
    if (own == 0 || item >= items()) continue;
    liked.ids.push_back(item);
    liked.weights.push_back(own * damped(popularity[item], kItemExponent - blend.dense_exponent));
  }
  const Shape one_bag = {1, std::ssize(liked.ids)};
  Host host;
  const Tensor sum = ops::embedding_bag(host, vectors.view(), view_of(liked.ids.data(), one_bag),
                                        {}, view_of(liked.weights.data(), one_bag), STW_REDUCE_SUM);
  std::copy_n(sum.data<float>(), width(), out);
  return total;
}

Tally Ranker::sum_neighbours(std::span<const int32_t> history, std::span<const float> weights,
                             int64_t more) const {
  Vector<std::pair<List, float>> sources;
  int64_t entries = std::ssize(history) + more;
  for (size_t place = 0; place < weights.size(); ++place) {
    const int32_t item = history[place];
    const float own = weights[place];
    const List list = neighbours.at(item, items());
    if (own == 0 || list.size() == 0) continue;
    sources.emplace_back(list, own * damped(popularity[item], kSourceExponent));
    entries += list.size();
  }
  Tally sums(std::min(entries, items()));
  for (const auto& [list, factor] : sources) {
    for (int64_t i = 0; i < list.size(); ++i) sums[list.ids[i]] += factor * list.weights[i];
  }
  return sums;
}

// Scores are means over the history, so that they are of one size for all users.
float Ranker::prepare(const Query& query, std::span<const float> weights, float* vector) const {
  if (query.is_stranger) return 0;
  float total = sum_vectors(query.history.ids, weights, vector);
  if (add_features(feature_vectors[STW_USERS], query.features, kFeatureEvents, vector))
    total += kFeatureEvents;
  if (total == 0) return 0;
  for (int64_t i = 0; i < width(); ++i) vector[i] *= blend.dense_gain / total;
  return blend.sparse_gain / total;
}

void Ranker::add_dense(const float* vector, std::span<Scored> items) const {
  Vector<int64_t> rows;
  for (const Scored& one : items) rows.push_back(one.item);
  Host host;
  const Tensor dense = ops::row_dots(host, vectors.gather(view_of(rows.data(), {std::ssize(rows)})),
                                     view_of(vector, {width()}));
  for (size_t i = 0; i < items.size(); ++i) {
    const float score = items[i].score + dense.data<float>()[i] + biases[rows[i]];
    items[i].score = std::isnan(score) ? -INFINITY : score;  // from a damaged file
  }
}

Scored Ranker::with_sparse_part(int64_t item, float sum, float factor) const {
  const float part = sum > 0 ? sum * factor * damped(popularity[item], blend.sparse_exponent) : 0;
  return {item, part > 0 ? part : 0};
}

Ranking Ranker::scores(const Query& query, std::span<const int64_t> items) const {
  Vector<float> vector(static_cast<size_t>(width()));
  const Vector<float> weights = emphases(query.history);
  const float sparse_factor = prepare(query, weights, vector.data());
  const Tally sums = sum_neighbours(query.history.ids, weights, 0);
  Ranking all;
  for (const int64_t item : items)
    all.push_back(with_sparse_part(item, sums.find(static_cast<int32_t>(item)), sparse_factor));
  add_dense(vector.data(), all);
  return all;
}

// The sparse part is never negative, so the best items are among the best by the dense part and
// those that have a sparse one. The dense part of the latter is at most the k-th best, which rules
// out nearly all of them unread. The result is exact.
Ranking Ranker::shortlist(const float* vector, float sparse_factor, Tally& sums,
                          std::span<const int64_t> dense_best, float dense_bound) const {
  Ranking best, rest;
  for (const int64_t item : dense_best) {
    if (item < 0) break;
    const float sum = std::exchange(sums[static_cast<int32_t>(item)], kExcluded);
    best.push_back(with_sparse_part(item, sum, sparse_factor));
  }
  sums.drain([&](int64_t item, float sum) {
    if (sum > 0) rest.push_back(with_sparse_part(item, sum, sparse_factor));
  });
  const auto k = std::ssize(dense_best);
  const auto unread = sort_best(rest, k);
  best.insert(best.end(), rest.begin(), unread);
  add_dense(vector, best);
  if (unread == rest.end()) return best;

  constexpr float kRounding = 1e-4F;
  const float least =
      sort_best(best, k)[-1].score - dense_bound - kRounding * std::abs(dense_bound);
  const size_t read = best.size();
  std::copy_if(unread, rest.end(), std::back_inserter(best),
               [&](const Scored& one) { return one.score >= least; });
  add_dense(vector, std::span(best).subspan(read));
  return best;
}

void Ranker::rank_together(std::span<const Query> queries, int64_t k,
                           const Vector<int64_t>* candidates, Ranking* out) const {
  const int64_t count = std::ssize(queries);
  Vector<float> query_vectors(static_cast<size_t>(count * width())), sparse_factors;
  Vector<Vector<float>> weights(queries.size());
  Vector<int32_t> excluded;
  Vector<int64_t> starts;
  for (int64_t q = 0; q < count; ++q) {
    if (!queries[q].is_stranger) weights[q] = emphases(queries[q].history);
    sparse_factors.push_back(prepare(queries[q], weights[q], &query_vectors[q * width()]));
    starts.push_back(std::ssize(excluded));
    excluded.insert(excluded.end(), queries[q].history.ids.begin(), queries[q].history.ids.end());
  }
  Host host;
  const auto [dense_scores, dense_best] =
      candidates || k == 0
          ? std::array<Tensor, 2>()
          : ops::search(host, vectors.view(), view_of(query_vectors.data(), {count, width()}),
                        biases.view(), {}, view_of(excluded.data(), {std::ssize(excluded)}),
                        view_of(starts.data(), {count}), k, {}, true, true);

  for (int64_t q = 0; q < count && k > 0; ++q) {
    const float* vector = &query_vectors[q * width()];
    Tally sums = sum_neighbours(queries[q].history.ids, weights[q], k);
    for (const int32_t item : queries[q].history.ids) sums[item] = kExcluded;
    Ranking all;
    if (candidates) {
      for (const int64_t item : *candidates) {
        const float sum = sums.find(static_cast<int32_t>(item));
        if (sum != kExcluded) all.push_back(with_sparse_part(item, sum, sparse_factors[q]));
      }
      add_dense(vector, all);
    } else {
      all = shortlist(vector, sparse_factors[q], sums,
                      {dense_best.data<int64_t>() + q * k, static_cast<size_t>(k)},
                      dense_scores.data<float>()[q * k + k - 1]);
    }
    out[q].assign(all.begin(), sort_best(all, k));
  }
}

Vector<Ranking> Ranker::rank(std::span<const Query> queries, int64_t k,
                             const Vector<int64_t>* candidates) const {
  Vector<Ranking> best(queries.size());
  const size_t tasks = (queries.size() + kQueriesPerSearch - 1) / kQueriesPerSearch;
  const auto rank_some = [&](size_t task, int64_t /*worker*/) {
    const size_t first = task * kQueriesPerSearch;
    const size_t count = std::min<size_t>(kQueriesPerSearch, queries.size() - first);
    rank_together(queries.subspan(first, count), std::min(k, items()), candidates, &best[first]);
  };
  text::in_parallel(tasks, std::cref(rank_some));  // by reference, which needs no heap
  return best;
}

}  // namespace stw::models::recommender
