// Fits a rater by alternating least squares. After each half of a round, variational Bayes
// estimates the noise of the ratings and the spread of each column, whose ratio is that column's
// penalty. A column that the data does not support fades away. So no events need be held out, and
// no fit repeated.
#pragma once

#include "models/recommender/ranker_fit.hpp"
#include "models/recommender/rater.hpp"

namespace stw::models::recommender {

class RaterFit {
 public:
  // It finds the ratings' mean and range at once.
  RaterFit(const Data& data, Rater& rater);
  void schedule(Fit& fit, double share);

 private:
  struct Side {
    const Sparse* events;
    Vector<float> masses, targets;  // of the events
    Vector<double> spread;          // of each column: the variance of its prior
  };

  void begin();
  void schedule_round(Fit& fit, double share);
  void solve(stw_side side, Rows rows);
  void estimate(stw_side side);
  void set_penalty(stw_side side);
  bool goes_on() const;
  void finish();

  const Data& data_;
  Rater& rater_;
  std::array<Side, 2> sides_;
  std::vector<cpu::simd::RidgeTotals> totals_;  // of the present half round, one for each task
  double noise_ = 0.4, noise_before_ = 1;       // as a share of the ratings' variance
  int64_t rounds_ = 0;
};

}  // namespace stw::models::recommender
