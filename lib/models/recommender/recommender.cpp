#include "models/recommender/recommender.hpp"

#include "models/recommender/forgetting.hpp"
#include "models/recommender/ranker_update.hpp"
#include "models/recommender/rater_update.hpp"
#include "models/recommender/training.hpp"

namespace stw::models::recommender {
namespace {

// Once a model has learned this share of the rows of its last fit, it is fitted anew. Updates
// cannot turn the singular vectors or choose another penalty, and so each row pays for five rows
// of a fit.
constexpr double kGrowthToRefit = 0.25;

// For each row of `more`, its list with those entries added.
template <class ListOf>
Lists::Changes merged(const Entries& more, const ListOf& list_of) {
  Lists::Changes changes;
  HashMap<int32_t, size_t> places;
  for (int64_t entry = 0; entry < more.size(); ++entry) {
    const auto [place, is_new] = places.try_emplace(more.rows[entry], changes.size());
    if (is_new) changes.emplace_back(more.rows[entry], Draft(list_of(more.rows[entry])));
    Draft& draft = changes[place->second].second;
    draft.ids.push_back(more.ids[entry]);
    draft.weights.push_back(more.weights[entry]);
    if (!more.ratings.empty()) draft.ratings.push_back(more.ratings[entry]);
  }
  for (auto& [row, draft] : changes) draft.merge_repeats();
  return changes;
}

State with_bits(const State& state, int64_t bits) {
  return bits == 0 ? state : state.quantized(bits);
}

void append(Entries& all, const Entries& more) {
  require_room(all, more.size());
  all.rows.insert(all.rows.end(), more.rows.begin(), more.rows.end());
  all.ids.insert(all.ids.end(), more.ids.begin(), more.ids.end());
  all.weights.insert(all.weights.end(), more.weights.begin(), more.weights.end());
  all.ratings.insert(all.ratings.end(), more.ratings.begin(), more.ratings.end());
}

}  // namespace

// New rows, in terms of the ids as they will be.
struct Recommender::Change {
  // Returns the rows of the ids.
  static Vector<int32_t> grow(const IdIndex& index, const Ids& ids,
                              std::optional<keys::KeySet>& added) {
    IdIndex::Growth growth = index.grown_by(ids);
    added = std::move(growth.added);
    return {growth.rows.begin(), growth.rows.end()};
  }
  static keys::KeyList list(const std::optional<keys::KeySet>& added) {
    return added ? added->list() : keys::KeyList();
  }
  int64_t rows() const { return events.size() + features[0].size() + features[1].size(); }

  std::array<std::optional<keys::KeySet>, 2> ids, feature_names;  // the new ones, by stw_side
  Entries events;
  std::array<Entries, 2> features;
};

Recommender::Recommender(State state)
    : state_(std::move(state)), has_ratings_(state_.rater.has_value()) {
  publish_counts();
}

void Recommender::publish_counts() noexcept {
  for (const stw_side side : {STW_USERS, STW_ITEMS}) counts_[side] = state_.sides[side].ids.rows();
}

State Recommender::snapshot(Context& context) const {
  return read(context, [](const State& state) { return state; });
}

void Recommender::replace(Context& context, State next) {
  Access access(context);
  access.write(state_guard_).lock();
  std::swap(state_, next);
  publish_counts();
}

// Memory that a file or a save shares must be copied first, and readers need not wait for that.
void Recommender::write(Context& context, const std::function<void(State&)>& change) {
  if (!state_.ranker.popularity.has_room()) {
    State next = state_;
    change(next);
    return replace(context, std::move(next));
  }
  Access access(context);
  access.write(state_guard_).lock();
  change(state_);
  publish_counts();
}

void Recommender::learn(Context& context, const Events& events) {
  events.require_ratings(has_ratings_);
  Access turn(context);
  turn.write(turn_).lock();
  Change change;
  change.events.rows =
      Change::grow(state_.sides[STW_USERS].ids, events.users, change.ids[STW_USERS]);
  change.events.ids =
      Change::grow(state_.sides[STW_ITEMS].ids, events.items(), change.ids[STW_ITEMS]);
  events.append_numbers(change.events);
  commit(context, change);
}

void Recommender::learn(Context& context, const Features& features) {
  Access turn(context);
  turn.write(turn_).lock();
  const stw_side side = features.side;
  Change change;
  Entries& entries = change.features[side];
  entries.rows = Change::grow(state_.sides[side].ids, features.ids, change.ids[side]);
  entries.ids =
      Change::grow(state_.sides[side].feature_names, features.names, change.feature_names[side]);
  entries.weights.resize(entries.rows.size(), 1.0F);
  commit(context, change);
}

void Recommender::commit(Context& context, Change& change) {
  if (change.rows() == 0) return;
  const int64_t later_rows = state_.later_rows + change.rows();

  if (state_.has_all_events &&
      static_cast<double>(later_rows) > kGrowthToRefit * static_cast<double>(state_.fitted_rows) &&
      (change.events.size() > 0 || !state_.histories.is_empty()))
    return refit(context, change);

  const auto rows_after = [&](stw_side side) {
    return state_.sides[side].ids.rows() + Change::list(change.ids[side]).count;
  };
  RankerUpdate ranker(state_.ranker, rows_after(STW_ITEMS));
  std::optional<RaterUpdate> rater;
  if (has_ratings_) rater.emplace(*state_.rater, rows_after(STW_USERS), rows_after(STW_ITEMS));
  const Lists::Changes histories =
      merged(change.events, [&](int64_t user) { return state_.history(user); });
  for (const auto& [user, history] : histories) {
    ranker.add_history(state_.history(user), history.list());
    if (rater) rater->add_history(user, state_.history(user), history.list());
  }
  std::array<Lists::Changes, 2> features;
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    features[side] =
        merged(change.features[side], [&](int64_t row) { return state_.features(side, row); });
  }
  for (const auto& [item, list] : features[STW_ITEMS])
    ranker.add_features(item, state_.features(STW_ITEMS, item), list.list());
  ranker.prepare();
  if (rater) rater->prepare();

  write(context, [&](State& state) {
    for (const stw_side side : {STW_USERS, STW_ITEMS}) {
      State::Side& own = state.sides[side];
      own.ids.reserve(Change::list(change.ids[side]));
      own.feature_names.reserve(Change::list(change.feature_names[side]));
      own.features.reserve(features[side]);
    }
    state.histories.reserve(histories);
    ranker.reserve(state.ranker);
    if (rater) rater->reserve(*state.rater);

    for (const stw_side side : {STW_USERS, STW_ITEMS}) {
      State::Side& own = state.sides[side];
      own.ids.append(Change::list(change.ids[side]));
      own.feature_names.append(Change::list(change.feature_names[side]));
      own.features.apply(features[side]);
    }
    state.histories.apply(histories);
    ranker.apply(state.ranker);
    if (rater) rater->apply(*state.rater);
    state.later_rows = std::min(later_rows, kMaxIds);
  });
}

void Recommender::refit(Context& context, const Change& change) {
  const auto grow = [](IdIndex& index, const std::optional<keys::KeySet>& added) {
    index.reserve(Change::list(added));
    index.append(Change::list(added));
  };
  TrainingSet set = TrainingSet::of(state_);
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    grow(set.ids[side], change.ids[side]);
    grow(set.feature_names[side], change.feature_names[side]);
    append(set.features[side], change.features[side]);
  }
  append(set.events, change.events);
  replace(context, with_bits(Training(state_.options, std::move(set)).result(), state_.bits()));
}

// Only a new fit leaves nothing of them in the items' vectors.
void Recommender::forget(Context& context, const Ids& users) {
  Access turn(context);
  turn.write(turn_).lock();
  const IdIndex& ids = state_.sides[STW_USERS].ids;
  const Vector<int64_t> forgotten = distinct(ids.find(users));
  if (forgotten.empty()) return;
  Vector<int64_t> kept;
  for (int64_t user = 0; user < ids.rows(); ++user) {
    if (!std::binary_search(forgotten.begin(), forgotten.end(), user)) kept.push_back(user);
  }
  const State next = with_users(state_, kept);
  replace(context, next.has_all_events ? with_bits(fitted_afresh(next), next.bits()) : next);
}

void Recommender::drop_users(Context& context) {
  Access turn(context);
  turn.write(turn_).lock();
  State next = with_users(state_, {});
  next.has_all_events = false;
  replace(context, std::move(next));
}

}  // namespace stw::models::recommender
