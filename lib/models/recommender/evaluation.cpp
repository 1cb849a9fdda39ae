// Measures a recommender on events that it has not learned, beside the simplest rivals.
#include "models/recommender/recommender.hpp"
#include "ops/operands.hpp"

namespace stw::models::recommender {
namespace {

constexpr int64_t kFigures = STW_RECOMMENDER_POPULAR_NDCG + 1;
// Bounds the memory of the lists.
constexpr int64_t kListedAtOnce = 1 << 20;

// A user and the items to find, in order. Some may be new to the model, and cannot be found.
struct Target {
  Query query;
  Vector<int32_t> items;
};

// Ids that the model lacks get rows past its own. An id of the wrong type is such a one too.
Vector<int32_t> rows_of(const IdIndex& index, const Ids& ids) {
  const Vector<int64_t> found = index.find(ids);
  Vector<int32_t> rows(found.size());
  keys::KeySet(ids.type()).number(ids.list(), rows.data());
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = static_cast<int32_t>(found[i] == kMissing ? index.rows() + rows[i] : found[i]);
  return rows;
}

std::vector<Target> targets_of(const State& state, const Events& events) {
  const IdIndex &users = state.sides[STW_USERS].ids, &items = state.sides[STW_ITEMS].ids;
  if (std::max(users.rows(), items.rows()) + events.count() > kMaxIds)
    fail(STW_ERROR_ARGUMENT, "users", "there are too many events to measure at once");
  Entries entries = {rows_of(users, events.users), rows_of(items, events.items())};
  events.append_numbers(entries);
  const Sparse by_user =
      Sparse::grouped(entries, users.rows() + events.count(), items.rows() + events.count());
  std::vector<Target> targets;
  for (int64_t user = 0; user < by_user.rows(); ++user) {
    const List given = by_user[user];
    if (given.size() == 0) continue;
    Target target = {state.query_for(user)};
    Tally has(target.query.history.size());
    for (const int32_t item : target.query.history.ids) has[item] = 1;
    for (int64_t i = 0; i < given.size(); ++i) {
      const bool is_liked = !given.ratings || given.ratings[i] >= state.ranker.least_liked;
      if (is_liked && has.find(given.ids[i]) == 0) target.items.push_back(given.ids[i]);
    }
    std::sort(target.items.begin(), target.items.end());
    if (!target.items.empty()) targets.push_back(std::move(target));
  }
  return targets;
}

// Writes the mean recall and NDCG.
void measure_lists(const Ranker& ranker, std::span<const Target> targets, int64_t k,
                   bool as_strangers, double& recall, double& ndcg) {
  const auto discount = [](int64_t rank) { return 1 / std::log2(static_cast<double>(rank + 2)); };
  const auto at_once = static_cast<size_t>(std::max<int64_t>(kListedAtOnce / k, 1));
  recall = ndcg = 0;
  for (size_t first = 0; first < targets.size(); first += at_once) {
    const auto some = targets.subspan(first, std::min(at_once, targets.size() - first));
    Vector<Query> queries;
    for (const Target& target : some) queries.emplace_back(target.query).is_stranger = as_strangers;
    const Vector<Ranking> rankings = ranker.rank(queries, k, nullptr);
    for (size_t i = 0; i < some.size(); ++i) {
      const Vector<int32_t>& wanted = some[i].items;
      double hits = 0, gain = 0, best_gain = 0;
      for (int64_t rank = 0; rank < std::ssize(rankings[i]); ++rank) {
        if (!std::binary_search(wanted.begin(), wanted.end(), rankings[i][rank].item)) continue;
        ++hits;
        gain += discount(rank);
      }
      for (int64_t rank = 0; rank < std::min<int64_t>(k, std::ssize(wanted)); ++rank)
        best_gain += discount(rank);
      recall += hits / static_cast<double>(wanted.size());
      ndcg += gain / best_gain;
    }
  }
  recall /= static_cast<double>(targets.size());
  ndcg /= static_cast<double>(targets.size());
}

}  // namespace

Tensor evaluate(const State& state, const Events& events, int64_t k) {
  if (k < 1) fail(STW_ERROR_ARGUMENT, "k", "k is ", k, ", and must be at least 1");
  if (events.count() == 0) fail(STW_ERROR_ARGUMENT, "users", "there are no events to measure on");
  if (!state.rater) events.require_ratings(false);
  std::array<double, kFigures> figures{};
  figures.fill(NAN);

  if (const float* ratings = events.ratings()) {
    const Tensor guesses = predict(state, events.users, events.items());
    double squares = 0, baseline_squares = 0;
    for (int64_t i = 0; i < events.count(); ++i) {
      squares += std::pow(double{ratings[i]} - guesses.data<float>()[i], 2);
      baseline_squares += std::pow(double{ratings[i]} - state.rater->mean, 2);
    }
    const auto count = static_cast<double>(events.count());
    figures[STW_RECOMMENDER_RMSE] = std::sqrt(squares / count);
    figures[STW_RECOMMENDER_BASELINE_RMSE] = std::sqrt(baseline_squares / count);
  }

  const std::vector<Target> targets = targets_of(state, events);
  figures[STW_RECOMMENDER_USERS] = static_cast<double>(targets.size());
  if (!targets.empty()) {
    measure_lists(state.ranker, targets, k, false, figures[STW_RECOMMENDER_RECALL],
                  figures[STW_RECOMMENDER_NDCG]);
    measure_lists(state.ranker, targets, k, true, figures[STW_RECOMMENDER_POPULAR_RECALL],
                  figures[STW_RECOMMENDER_POPULAR_NDCG]);
  }
  Host host;
  return ops::upload(host, STW_F64, {kFigures}, figures.data());
}

}  // namespace stw::models::recommender
