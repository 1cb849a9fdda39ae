#include "models/recommender/rater_update.hpp"

#include <numeric>

namespace stw::models::recommender {

RaterUpdate::RaterUpdate(const Rater& rater, int64_t users, int64_t items)
    : rater_(rater),
      counts_{users, items},
      vectors_{RowChanges(rater.sides[STW_USERS].vectors, users),
               RowChanges(rater.sides[STW_ITEMS].vectors, items)} {}

void RaterUpdate::solve(stw_side side, const Draft& events, const float* table,
                        const float* penalty, float* vector) const {
  constexpr int64_t kSteps = 8;
  const int64_t offsets[] = {0, std::ssize(events.ids)};
  cpu::simd::RidgeTotals unused;
  cpu::simd::solve_ridge(
      {1, offsets, events.ids.data(), events.weights.data(), events.ratings.data(), table, vector,
       rater_.width(), penalty, rater_.sides[side].penalty_by_mass.data(), other(side), kSteps},
      unused);
}

void RaterUpdate::add_history(int64_t user, const List& before, const List& after) {
  const int64_t width = rater_.width();
  const Vector<int64_t> items(after.ids.begin(), after.ids.end());
  const Tensor table = rater_.vectors_of(STW_ITEMS, items, [](int64_t) { return List(); });
  Draft events(after);
  std::iota(events.ids.begin(), events.ids.end(), 0);
  for (float& weight : events.weights) weight = rater_.mass_of(weight);
  for (float& rating : events.ratings) rating = rater_.target_of(rating);
  const size_t own_place = vectors_[STW_USERS].place_of(user);
  float* vector = vectors_[STW_USERS].values(own_place);
  vector[STW_ITEMS] = 1;
  solve(STW_USERS, events, table.data<float>(), rater_.sides[STW_USERS].penalty.data(), vector);
  masses_[STW_USERS].push_back(std::accumulate(events.weights.begin(), events.weights.end(), 0.0F));

  for (int64_t i = 0; i < after.size(); ++i) {
    const bool is_new = i >= before.size() || before.ratings[i] != after.ratings[i];
    if (!is_new || after.weights[i] == 0) continue;

    const size_t place = item_place(items[i]);
    masses_[STW_ITEMS][place] +=
        events.weights[i] - (i < before.size() ? rater_.mass_of(before.weights[i]) : 0);
    news_[place].ids.push_back(static_cast<int32_t>(own_place));
    news_[place].weights.push_back(events.weights[i]);
    news_[place].ratings.push_back(
        events.ratings[i] -
        std::inner_product(vector, vector + width, table.data<float>() + i * width, 0.0F));
  }
}

size_t RaterUpdate::item_place(int64_t item) {
  const size_t place = vectors_[STW_ITEMS].place_of(item);
  if (place < news_.size()) return place;
  news_.emplace_back();
  masses_[STW_ITEMS].push_back(mass_before(item));
  return place;
}

float RaterUpdate::mass_before(int64_t item) const {
  const Array<float>& masses = rater_.sides[STW_ITEMS].masses;
  return item < masses.size() ? masses[item] : 0;
}

void RaterUpdate::prepare() {
  const Rater::Side& items = rater_.sides[STW_ITEMS];
  const auto width = static_cast<size_t>(rater_.width());
  for (size_t place = 0; place < news_.size(); ++place) {
    const float mass = mass_before(vectors_[STW_ITEMS].rows()[place]);
    Vector<float> penalty(width), step(width);
    for (int64_t i = 0; i < rater_.width(); ++i)
      penalty[i] = items.penalty[i] + mass * (items.penalty_by_mass[i] + items.other_square[i]);
    solve(STW_ITEMS, news_[place], vectors_[STW_USERS].values(0), penalty.data(), step.data());
    float* vector = vectors_[STW_ITEMS].values(place);
    for (size_t i = 0; i < width; ++i) vector[i] += step[i];
  }
  for (RowChanges& changes : vectors_) changes.prepare();
}

void RaterUpdate::reserve(Rater& rater) const {
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    Rater::Side& own = rater.sides[side];
    own.masses.reserve(counts_[side] - own.masses.size());
    vectors_[side].reserve(own.vectors);
  }
}

void RaterUpdate::apply(Rater& rater) const noexcept {
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    Rater::Side& own = rater.sides[side];
    own.masses.resize(counts_[side]);
    for (size_t place = 0; place < masses_[side].size(); ++place)
      own.masses.writable()[vectors_[side].rows()[place]] = masses_[side][place];
    vectors_[side].apply(own.vectors);
  }
}

}  // namespace stw::models::recommender
