// All that a recommender knows. A copy is cheap, since each part is copied on write.
#pragma once

#include <optional>

#include "models/common/id_index.hpp"
#include "models/recommender/ranker.hpp"
#include "models/recommender/rater.hpp"

namespace stw::models::recommender {

struct State {
  struct Side {
    IdIndex ids, feature_names;
    Lists features;
  };

  // `name` is for messages.
  static State from_archive(const io::Archive& archive, std::string name);
  io::Archive to_archive() const;

  // Of the items. 0 means f32.
  int64_t bits() const { return ranker.vectors.bits(); }
  State quantized(int64_t bits) const;

  // kMissing gives an empty list.
  List history(int64_t user) const { return histories.at(user, ranker.items()); }
  List features(stw_side side, int64_t row) const {
    return sides[side].features.at(row, sides[side].feature_names.rows());
  }
  Query query_for(int64_t user) const { return {history(user), features(STW_USERS, user)}; }

  stw_recommender_options options{};
  std::array<Side, 2> sides;  // by stw_side
  Lists histories;
  Ranker ranker;
  std::optional<Rater> rater;
  // How many rows of events and features the last fit had, and how many were learned since.
  int64_t fitted_rows = 0, later_rows = 0;
  // False once users were dropped. A fit would then lose what they taught.
  bool has_all_events = true;
};

void check_options(const stw_recommender_options& options);

}  // namespace stw::models::recommender
