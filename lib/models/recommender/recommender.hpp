// A recommender that answers from many threads while it learns. <strewn/recommender.h> says what
// each call means.
#pragma once

#include "core/access.hpp"
#include "models/recommender/events.hpp"
#include "models/recommender/state.hpp"

namespace stw::models::recommender {

// Lists of items, end to end: their ids, the ids' lengths, their scores, and each list's count.
using Answer = std::array<Tensor, 4>;

// queries.cpp
Tensor predict(const State& state, const Ids& users, const Ids& items);
Answer recommend(const State& state, const Ids& users, const Ids* candidates, int64_t k);
Answer recommend_for(const State& state, const Feedback& feedback, const Ids* candidates,
                     int64_t k);
Answer similar(const State& state, const Ids& items, int64_t k);

// evaluation.cpp
Tensor evaluate(const State& state, const Events& events, int64_t k);

class Recommender {
 public:
  explicit Recommender(State state);

  // Calls `use(state)`, during which nothing changes.
  template <class Use>
  auto read(Context& context, const Use& use) const {
    Access access(context);
    access.read(state_guard_).lock();
    return use(state_);
  }
  // For long work, which should not hold up a writer, nor the readers that would queue behind that.
  State snapshot(Context& context) const;

  // These need no lock.
  bool has_ratings() const { return has_ratings_; }
  int64_t count(stw_side side) const { return counts_[side]; }

  void learn(Context& context, const Events& events);
  void learn(Context& context, const Features& features);
  void forget(Context& context, const Ids& users);
  void drop_users(Context& context);

 private:
  struct Change;
  void commit(Context& context, Change& change);
  void refit(Context& context, const Change& change);
  void write(Context& context, const std::function<void(State&)>& change);
  void replace(Context& context, State next);
  void publish_counts() noexcept;

  // A writer holds `turn_` while it works its change out, and `state_guard_` only to put it in.
  Guard turn_, state_guard_;
  State state_;
  const bool has_ratings_;
  std::array<std::atomic<int64_t>, 2> counts_;
};

}  // namespace stw::models::recommender
