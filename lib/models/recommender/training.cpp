#include "models/recommender/training.hpp"

namespace stw::models::recommender {

TrainingSet TrainingSet::of(const State& state) {
  TrainingSet set;
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    const State::Side& own = state.sides[side];
    set.ids[side] = own.ids;
    set.feature_names[side] = own.feature_names;
    set.features[side] = own.features.entries(own.ids.rows(), own.feature_names.rows());
  }
  set.events = state.histories.entries(set.ids[STW_USERS].rows(), state.ranker.items());
  return set;
}

Ids Training::Numbering::checked(const Ids& ids) const { return keys ? ids.as(type) : ids; }

void Training::Numbering::number(const Ids& ids, Vector<int32_t>& rows) {
  if (ids.count() == 0) return;
  if (!keys) keys.emplace(type = ids.type());
  rows.resize(rows.size() + static_cast<size_t>(ids.count()));
  keys->number(ids.list(), &*(rows.end() - ids.count()));
}

Training::Training(const stw_recommender_options& options) : Training(options, {}) {}

Training::Training(const stw_recommender_options& options, TrainingSet set)
    : set_(std::move(set)), data_{.options = options} {
  check_options(options);
  state_.options = options;
}

void Training::add(const Events& events) {
  require_unstarted();
  Entries& all = set_.events;
  if (all.size() > 0) events.require_ratings(!all.ratings.empty());
  require_room(all, events.count());
  const Ids users = ids_[STW_USERS].checked(events.users);
  const Ids items = ids_[STW_ITEMS].checked(events.items());
  const bool was_broken = std::exchange(is_broken_, true);
  ids_[STW_USERS].number(users, all.rows);
  ids_[STW_ITEMS].number(items, all.ids);
  events.append_numbers(all);
  is_broken_ = was_broken;
}

void Training::add(const Features& features) {
  require_unstarted();
  Entries& all = set_.features[features.side];
  require_room(all, features.ids.count());
  const Ids ids = ids_[features.side].checked(features.ids);
  const bool was_broken = std::exchange(is_broken_, true);
  ids_[features.side].number(ids, all.rows);
  feature_names_[features.side].number(features.names, all.ids);
  all.weights.resize(all.rows.size(), 1.0F);
  is_broken_ = was_broken;
}

void Training::start() {
  if (is_broken_) fail(STW_ERROR_ARGUMENT, "fit", "an earlier call on this fit failed midway");
  if (set_.events.size() == 0)
    fail(STW_ERROR_ARGUMENT, "users", "there are no events to learn from");
  then(0.04, [this] { group(); });
  then(0.03, [this] { data_.by_item = Transposed(data_.by_user); });
  then(0, [this] {
    const bool has_ratings = data_.by_user.ratings.size() > 0;
    if (has_ratings) {
      rater_fit_.emplace(data_, state_.rater.emplace()).schedule(*this, 0.5);
      // A scale is taken to reach down to 0, so that among fours and fives a four is no dislike.
      const Rater& rater = *state_.rater;
      state_.ranker.least_liked = rater.mean;
      state_.ranker.most_disliked =
          std::min(rater.mean, (std::min(rater.lowest, 0.0F) + rater.highest) / 2);
      then(0, [this] { rater_fit_.reset(); });
    }
    ranker_fit_.emplace(data_, state_.ranker).schedule(*this, has_ratings ? 0.43 : 0.93);
  });
  then(0, [this] {
    ranker_fit_.reset();
    data_ = {};
  });
}

void Training::group() {
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    const auto index = [](Numbering& numbering, IdIndex& given) {
      const std::optional<keys::KeySet> keys = std::exchange(numbering.keys, {});
      return keys ? IdIndex(numbering.type, keys->list()) : std::move(given);
    };
    State::Side& own = state_.sides[side];
    own.ids = index(ids_[side], set_.ids[side]);
    own.feature_names = index(feature_names_[side], set_.feature_names[side]);
    if (set_.features[side].size() == 0) continue;
    data_.features[side] =
        Sparse::grouped(set_.features[side], own.ids.rows(), own.feature_names.rows());
    own.features = Lists(data_.features[side], false);
    state_.fitted_rows += data_.features[side].size();
  }
  data_.by_user = Sparse::grouped(set_.events, state_.sides[STW_USERS].ids.rows(),
                                  state_.sides[STW_ITEMS].ids.rows());
  data_.items = &state_.sides[STW_ITEMS].ids;
  state_.histories = Lists(data_.by_user, !set_.events.ratings.empty());
  state_.fitted_rows += data_.by_user.size();
  set_ = {};
}

State Training::result() {
  finish();
  return state_;
}

}  // namespace stw::models::recommender
