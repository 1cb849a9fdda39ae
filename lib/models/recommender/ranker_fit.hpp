// Fits a ranker. Its singular vectors come from a few rounds of subspace iteration, each of which
// is two bags over all events.
#pragma once

#include <optional>

#include "models/common/fit.hpp"
#include "models/common/id_index.hpp"
#include "models/recommender/tuning.hpp"

namespace stw::models::recommender {

// What a recommender learns from.
struct Data {
  stw_recommender_options options;
  const IdIndex* items = nullptr;
  Sparse by_user;
  Transposed by_item;
  std::array<Sparse, 2> features;  // by stw_side
};

// Of one piece of a fit.
constexpr int64_t kEventsPerPiece = 1 << 18;

class RankerFit {
 public:
  RankerFit(const Data& data, Ranker& ranker) : data_(data), ranker_(ranker) {}
  void schedule(Fit& fit, double share);

 private:
  void weigh();
  void schedule_round(Fit& fit, double share);
  void read_order();
  void schedule_neighbours(Fit& fit, double share);
  void schedule_tuning(Fit& fit, double share);
  void apply_penalty();
  void learn_features();
  // `rows` [items, width], each times that power of its item's popularity.
  Table scaled(const Tensor& rows, float exponent) const;

  const Data& data_;
  Ranker& ranker_;
  int64_t width_ = 0;
  Vector<float> strengths_;          // in the order of `by_user`
  Vector<float> by_user_, by_item_;  // the entries of the normalised matrix R
  Tensor users_,
      items_;  // after a round, `users_` has orthonormal columns and `items_` is R' times it
  std::optional<Tuning> tuning_;
  std::optional<NeighbourSearch> neighbours_;
  std::vector<Tensor> inverses_;
  double penalty_ = 0;
};

}  // namespace stw::models::recommender
