// The fit of a whole recommender: from a caller's rows, or again from the rows that a model keeps.
#pragma once

#include "models/recommender/events.hpp"
#include "models/recommender/rater_fit.hpp"
#include "models/recommender/state.hpp"

namespace stw::models::recommender {

// A model's ids, and its rows in terms of them.
struct TrainingSet {
  static TrainingSet of(const State& state);

  std::array<IdIndex, 2> ids, feature_names;  // by stw_side
  Entries events;
  std::array<Entries, 2> features;
};

class Training final : public Fit {
 public:
  explicit Training(const stw_recommender_options& options);
  Training(const stw_recommender_options& options, TrainingSet set);

  void add(const Events& events);
  void add(const Features& features);
  State result();

 private:
  // Ids that are still coming. The first of them decide the type.
  struct Numbering {
    Ids checked(const Ids& ids) const;
    void number(const Ids& ids, Vector<int32_t>& rows);

    std::optional<keys::KeySet> keys;
    stw_key_type type = STW_KEYS_STRING;
  };

  void start() override;
  void group();

  std::array<Numbering, 2> ids_, feature_names_;
  bool is_broken_ = false;  // memory ran out amid a call that added rows
  TrainingSet set_;
  Data data_;
  State state_;
  std::optional<RankerFit> ranker_fit_;
  std::optional<RaterFit> rater_fit_;
};

}  // namespace stw::models::recommender
