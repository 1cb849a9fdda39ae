// What a recommender answers, from ids to ids.
#include "models/recommender/recommender.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"
#include "ops/operators.hpp"
#include "text/texts.hpp"

namespace stw::models::recommender {
namespace {

// The vectors of this many pairs stay in cache.
constexpr int64_t kPairsPerTask = 2048;

void predict_ratings(const State& state, std::span<const int64_t> users,
                     std::span<const int64_t> items, float* out) {
  const size_t tasks = (users.size() + kPairsPerTask - 1) / kPairsPerTask;
  text::in_parallel(tasks, [&](size_t task, int64_t /*worker*/) {
    const size_t first = task * kPairsPerTask;
    const size_t count = std::min<size_t>(kPairsPerTask, users.size() - first);
    const auto vectors = [&](stw_side side, std::span<const int64_t> rows) {
      return state.rater->vectors_of(side, rows.subspan(first, count),
                                     [&](int64_t row) { return state.features(side, row); });
    };
    Host host;
    const Tensor dots = ops::row_dots(host, vectors(STW_USERS, users), vectors(STW_ITEMS, items));
    for (size_t i = 0; i < count; ++i)
      out[first + i] = state.rater->rating_of(dots.data<float>()[i]);
  });
}

// The pairs are grouped by user, whose history is then read once.
void predict_scores(const State& state, std::span<const int64_t> users,
                    std::span<const int64_t> items, float* out) {
  std::fill_n(out, users.size(), 0.0F);
  Vector<std::pair<int64_t, size_t>> order;
  for (size_t pair = 0; pair < users.size(); ++pair) {
    if (items[pair] != kMissing) order.emplace_back(users[pair], pair);
  }
  std::sort(order.begin(), order.end());
  Vector<size_t> starts;
  for (size_t i = 0; i <= order.size(); ++i) {
    if (i == 0 || i == order.size() || order[i].first != order[i - 1].first) starts.push_back(i);
  }
  text::in_parallel(starts.size() - 1, [&](size_t group, int64_t /*worker*/) {
    const std::span pairs(order.data() + starts[group], starts[group + 1] - starts[group]);
    Vector<int64_t> own;
    for (const auto& [user, pair] : pairs) own.push_back(items[pair]);
    const Ranking scores = state.ranker.scores(state.query_for(pairs[0].first), own);
    for (size_t i = 0; i < pairs.size(); ++i) out[pairs[i].second] = scores[i].score;
  });
}

Answer answer_of(const State& state, std::span<const Ranking> rankings) {
  Vector<int64_t> items, counts;
  Vector<float> scores;
  for (const Ranking& ranking : rankings) {
    for (const Scored& one : ranking) {
      items.push_back(one.item);
      scores.push_back(one.score);
    }
    counts.push_back(std::ssize(ranking));
  }
  const auto [ids, lengths] = state.sides[STW_ITEMS].ids.to_tensors(items);
  Host host;
  return {ids, lengths, ops::upload(host, STW_F32, {std::ssize(scores)}, scores.data()),
          ops::upload(host, STW_I64, {std::ssize(counts)}, counts.data())};
}

Answer answer(const State& state, std::span<const Query> queries, const Ids* candidates,
              int64_t k) {
  ops::require_count(k, "k");
  Vector<int64_t> rows;
  if (candidates) rows = distinct(state.sides[STW_ITEMS].ids.find(*candidates));
  return answer_of(state, state.ranker.rank(queries, k, candidates ? &rows : nullptr));
}

}  // namespace

Tensor predict(const State& state, const Ids& users, const Ids& items) {
  users.require_rows(items.count(), items.name());
  Tensor out = Tensor::allocate(nullptr, STW_F32, {users.count()});
  (state.rater ? predict_ratings : predict_scores)(state, state.sides[STW_USERS].ids.find(users),
                                                   state.sides[STW_ITEMS].ids.find(items),
                                                   out.data<float>());
  return out;
}

Answer recommend(const State& state, const Ids& users, const Ids* candidates, int64_t k) {
  Vector<Query> queries;
  for (const int64_t user : state.sides[STW_USERS].ids.find(users))
    queries.push_back(state.query_for(user));
  return answer(state, queries, candidates, k);
}

Answer recommend_for(const State& state, const Feedback& feedback, const Ids* candidates,
                     int64_t k) {
  if (!state.rater) feedback.require_ratings(false);
  const Vector<int64_t> items = state.sides[STW_ITEMS].ids.find(feedback.items());
  Draft history;
  for (int64_t row = 0; row < feedback.count(); ++row) {
    if (items[row] == kMissing) continue;
    history.ids.push_back(static_cast<int32_t>(items[row]));
    history.weights.push_back(feedback.weight(row));
    if (feedback.ratings()) history.ratings.push_back(feedback.ratings()[row]);
  }
  history.merge_repeats();
  const Query query = {.history = history.list()};
  return answer(state, {&query, 1}, candidates, k);
}

// They are what somebody who has only that item is recommended.
Answer similar(const State& state, const Ids& items, int64_t k) {
  static constexpr float kWeight = 1;
  const Vector<int64_t> found = state.sides[STW_ITEMS].ids.find(items);
  const Vector<int32_t> rows(found.begin(), found.end());
  Vector<Query> queries;
  for (int64_t i = 0; i < items.count(); ++i) {
    if (rows[i] == kMissing)
      items.refuse(i, items.shown(i) + ", which the model lacks", STW_ERROR_NOT_FOUND);
    queries.push_back({.history = {{&rows[i], 1}, &kWeight}});
  }
  return answer(state, queries, nullptr, k);
}

}  // namespace stw::models::recommender
