// Trains a lesson's rows by dual coordinate ascent, which has no learning rate.
//
// It minimises the examples' squared hinge losses, plus `penalty` times each row's squared distance
// from where it started, divided by its variance. With one label a text, the right label should
// lead all others by a margin (Crammer and Singer's loss). With several, each right label should
// score the margin and each wrong one at most 0.
//
// A made-up example only holds back the labels that the texts teach, and by a smaller margin.
//
// An example keeps a dual variable for its own labels and for its nearest few rivals, and a visit
// sets those to their best values. So it reads its rows once, and writes only a few columns.
#pragma once

#include "models/classifier/lesson.hpp"
#include "models/classifier/scorer.hpp"

namespace stw::models::classifier {

class Solver {
 public:
  // The examples have the lesson's numbering. All three must outlive it.
  Solver(const Parameters& model, const Examples& examples, Lesson& lesson);

  // Visits these examples in turn.
  void train(std::span<const int32_t> examples, float penalty);
  // Takes back what they have taught.
  void unlearn(std::span<const int32_t> examples);
  std::span<float> scores(int32_t example);

  // How far a dual variable of 1 moves the example's own score.
  float reach(int32_t example) const;
  // Tells the lesson how much these examples, once trained, pin their rows down.
  void inform(int64_t first, int64_t last, float penalty);

 private:
  using Dual = LabelChange;
  struct State {
    size_t first_dual = 0;
    int32_t duals = 0;
    float reach = -1;  // until it is worked out
  };

  void visit(int32_t example, float penalty);
  void solve_single(std::span<float> scores, int32_t label, float stiffness);
  void solve_multiple(std::span<float> scores, LabelSet labels, float stiffness);
  void find_rivals(std::span<const float> scores, float bar);
  void keep_nearest_rivals();
  float find_changes(const State& state);
  void apply_changes(int32_t example);
  size_t take_in_hand(int32_t example);

  const Parameters& model_;
  const Examples& examples_;
  Lesson& lesson_;
  Scorer scorer_;
  size_t max_rivals_;
  Vector<State> states_;
  Vector<Dual> duals_;
  Vector<float> handicaps_;  // for each label, what a made-up example adds to its score as a rival

  // Of the example in hand.
  Vector<int64_t> rows_;
  Vector<float> values_;
  Vector<Dual> solution_, changes_;
  size_t solved_ = 0;  // how much of `solution_` is in use
  Vector<float> change_by_label_;
  Vector<float> change_by_column_;
};

}  // namespace stw::models::classifier
