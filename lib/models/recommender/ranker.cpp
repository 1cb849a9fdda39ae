#include "models/recommender/ranker.hpp"

#include <numeric>

#include "ops/operators.hpp"
#include "text/texts.hpp"

namespace stw::models::recommender {
namespace {

// A search reads the table once for this many queries.
constexpr int64_t kQueriesPerSearch = 64;
// The sum of an item that the user has.
constexpr float kExcluded = -1;

// Of equal scores the earlier item comes first, and NaN, which only a damaged file gives, comes
// last.
Ranking best_first(std::span<const int64_t> items, std::span<const float> scores, int64_t k) {
  Vector<std::pair<float, int64_t>> order(items.size());
  for (size_t i = 0; i < items.size(); ++i)
    order[i] = {std::isnan(scores[i]) ? INFINITY : -scores[i], items[i]};
  const auto end = order.begin() + std::min<int64_t>(k, std::ssize(order));
  std::partial_sort(order.begin(), end, order.end());
  Ranking best;
  for (auto entry = order.begin(); entry != end; ++entry) {
    best.items.push_back(entry->second);
    best.scores.push_back(-entry->first);
  }
  return best;
}

}  // namespace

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
  for (size_t place = 0; place < weights.size() && blend.sparse_gain > 0; ++place) {
    const int32_t item = history[place];
    const float own = weights[place];
    if (own == 0) continue;
    sources.emplace_back(neighbours.at(item, items()),
                         own * damped(popularity[item], kSourceExponent));
    entries += sources.back().first.size();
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

Vector<float> Ranker::blended(const float* vector, float sparse_factor,
                              std::span<const int64_t> items, Vector<float> sums) const {
  Host host;
  const Tensor dense = ops::row_dots(
      host, vectors.gather(view_of(items.data(), {std::ssize(items)})), view_of(vector, {width()}));
  for (size_t i = 0; i < items.size(); ++i) {
    if (sums[i] != 0)
      sums[i] *= sparse_factor * damped(popularity[items[i]], blend.sparse_exponent);
    sums[i] += dense.data<float>()[i] + biases[items[i]];
  }
  return sums;
}

Vector<float> Ranker::scores(const Query& query, std::span<const int64_t> items) const {
  Vector<float> vector(static_cast<size_t>(width())), sums;
  const Vector<float> weights = emphases(query.history);
  const float sparse_factor = prepare(query, weights, vector.data());
  const Tally all = sum_neighbours(query.history.ids, weights, 0);
  for (const int64_t item : items) sums.push_back(all.find(static_cast<int32_t>(item)));
  return blended(vector.data(), sparse_factor, items, std::move(sums));
}

// The sparse part is never negative, so the best items are among those that have one and the best
// by the dense part alone. That makes the result exact.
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
  const Tensor dense_best =
      candidates
          ? Tensor()
          : ops::search(host, vectors.view(), view_of(query_vectors.data(), {count, width()}),
                        biases.view(), {}, view_of(excluded.data(), {std::ssize(excluded)}),
                        view_of(starts.data(), {count}), k, {}, false, true)[1];

  for (int64_t q = 0; q < count; ++q) {
    const List& history = queries[q].history;
    Tally sums = sum_neighbours(history.ids, weights[q], k);
    for (const int32_t item : history.ids) sums[item] = kExcluded;
    Vector<int64_t> shortlist;
    Vector<float> own_sums;
    const auto consider = [&](int64_t item, float sum) {
      if (sum == kExcluded) return;
      shortlist.push_back(item);
      own_sums.push_back(sum);
    };
    if (candidates) {
      for (const int64_t item : *candidates) consider(item, sums.find(static_cast<int32_t>(item)));
    } else {
      for (const int64_t item : std::span(dense_best.data<int64_t>() + q * k, k)) {
        if (item >= 0) sums[static_cast<int32_t>(item)] += 0;
      }
      sums.drain(consider);
    }
    const float* vector = &query_vectors[q * width()];
    out[q] = best_first(shortlist,
                        blended(vector, sparse_factors[q], shortlist, std::move(own_sums)), k);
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
