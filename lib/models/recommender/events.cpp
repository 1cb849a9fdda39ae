#include "models/recommender/events.hpp"

#include <cmath>

#include "models/common/id_index.hpp"
#include "ops/checks.hpp"

namespace stw::models::recommender {
namespace {

// Sums of this size stay finite in f32.
constexpr float kMaxNumber = 1e15F;

void check_numbers(const Ids& items, const Tensor& column, float lowest, const char* name) {
  if (!column) return;
  items.require_rows(column.size(), name);
  const float* numbers = column.data<float>();
  for (int64_t row = 0; row < column.size(); ++row) {
    const float number = numbers[row];
    if (number >= lowest && number <= kMaxNumber) continue;
    const char* problem = !std::isfinite(number)      ? ", which is not a finite number"
                          : number < 0 && lowest == 0 ? ", which is negative"
                                                      : ", and the limit is 1e15";
    keys::fail_at(STW_ERROR_ARGUMENT, name, row, items.base(), 0, 0,
                  join({double{number}, problem}));
  }
}

}  // namespace

Feedback::Feedback(Ids items, Tensor ratings, Tensor weights)
    : items_(std::move(items)), ratings_(std::move(ratings)), weights_(std::move(weights)) {
  check_numbers(items_, ratings_, -kMaxNumber, "ratings");
  check_numbers(items_, weights_, 0, "weights");
}

void Feedback::require_ratings(bool wanted) const {
  if (count() == 0 || wanted == static_cast<bool>(ratings_)) return;
  fail(STW_ERROR_ARGUMENT, "ratings",
       wanted ? "the model has ratings, so these events need them too"
              : "the model is of implicit feedback, which takes weights and no ratings");
}

void Feedback::append_numbers(Entries& entries) const {
  const auto append = [&](Vector<float>& all, const float* more) {
    all.insert(all.end(), more, more + count());
  };
  if (ratings_) append(entries.ratings, ratings());
  if (weights_) return append(entries.weights, weights_.data<float>());
  entries.weights.insert(entries.weights.end(), static_cast<size_t>(count()), 1.0F);
}

Events::Events(Ids users, Feedback feedback)
    : Feedback(std::move(feedback)), users(std::move(users)) {
  this->users.require_rows(count(), items().name());
}

Features::Features(stw_side side, Ids ids, const Ids& names)
    : side(side), ids(std::move(ids)), names(names.as(STW_KEYS_STRING)) {
  require_side(side);
  this->ids.require_rows(names.count(), names.name());
}

void require_room(const Entries& entries, int64_t more) {
  if (entries.size() + more >= kMaxIds)
    fail(STW_ERROR_ARGUMENT, "", "a recommender takes fewer than ", kMaxIds, " rows");
}

void require_side(stw_side side) { ops::require_among(side, STW_USERS, STW_ITEMS, "side"); }

}  // namespace stw::models::recommender
