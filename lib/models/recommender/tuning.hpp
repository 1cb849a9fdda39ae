// Chooses a ranker's penalty and blend, by how well they rank events that were held out.
#pragma once

#include "models/recommender/ranker.hpp"

namespace stw::models::recommender {

class Tuning {
 public:
  // The penalty is a multiple of the mean squared singular value.
  struct Choice {
    double penalty;
    Blend blend;
  };

  // Picks some users, and holds out a few events of each by setting their `strengths` to 0.
  // A `penalty` above 0 is kept. With no sparse part, nothing is held out and nothing chosen.
  Tuning(const Sparse& by_user, Vector<float>& strengths, int64_t width, double penalty,
         bool is_dense_only, uint64_t key);

  int64_t held_out() const { return held_out_; }
  std::span<const double> penalties() const { return penalties_; }

  // `ranker` has the items' vectors with no penalty and the default blend, and `inverses` has for
  // each of `penalties()` the matrix that applies it.
  void prepare(const Ranker& ranker);
  int64_t pieces() const;
  void score(const Ranker& ranker, std::span<const Tensor> inverses, int64_t piece);
  Choice choose() const;

 private:
  // A user's held-out items, and then the others that any part ranks high.
  struct Trial {
    int64_t user;
    Vector<int64_t> items;
    size_t held_out;
    Vector<float> dense;       // for each penalty in turn
    Vector<float> own_scores;  // the mean dense score of the history's items, for each penalty
    Vector<float> sparse, popular;
    Vector<float> steps;  // what one step of an exponent multiplies a score by
  };
  struct Setting;
  struct Outcome {
    Blend blend;
    Vector<float> gains;  // of each held-out event, by its rank
  };

  void score_together(const Ranker& ranker, std::span<const Tensor> inverses,
                      std::span<Trial> trials) const;
  Outcome outcome_of(const Setting& setting) const;

  const Sparse& by_user_;
  bool is_dense_only_;
  int64_t trials_per_piece_;
  Vector<double> penalties_;
  Vector<float> sparse_scales_;
  Ranking popular_;  // by the root of their popularity
  std::vector<Trial> trials_;
  int64_t held_out_ = 0;
};

}  // namespace stw::models::recommender
