// The training of a new classifier.
//
// The texts are learned a window at a time, and most corpora are one window. Some of the first
// window's texts are held out to choose the penalty, and some of the last one's to calibrate the
// probabilities. All of them are then learned too.
#pragma once

#include "models/classifier/corpus.hpp"
#include "models/classifier/solver.hpp"
#include "models/common/fit.hpp"

namespace stw::models::classifier {

// As in stw_text_classifier_options.
struct Options {
  int64_t seed = 0;
  int64_t epochs = 0;
  double penalty = 0;
};

class ClassifierFit final : public Fit {
 public:
  // `embedding` may be null.
  ClassifierFit(const Options& options, std::shared_ptr<const Embedding> embedding);

  void add(const text::Texts& texts, const GivenLabels& labels);
  // Once it has finished.
  const Parameters& model() const { return model_; }

 private:
  // One penalty, and the scores that it gave to held-out texts.
  struct Trial {
    float penalty;
    HeldOut held_out;
    HeldOut::Fitted result;
  };
  struct Work {
    Corpus::Window window;
    Examples examples;
    std::optional<Lesson> lesson;
    std::optional<Solver> solver;
    Vector<int32_t> dealt;  // the examples in a random order, which is cut into folds
    Vector<int32_t> order;  // those of the present pass
    std::vector<Trial> trials;
    int64_t folds = 0, fold_size = 0;
  };

  void start() override;
  void read_window(int64_t window);
  void plan_trials(bool chooses_penalty);
  void try_penalty(int64_t fold, size_t trial);
  void score_held_out(int64_t fold, HeldOut& scores) const;
  void choose_trial();
  void learn_window();

  std::span<const int32_t> held_out(int64_t fold) const;
  // These add stages. `share` is of the window's work.
  void then_in_pieces(double share, int64_t examples,
                      const std::function<void(int64_t first, int64_t last)>& run);
  void then_train(double share, std::span<const int32_t> left_out, int64_t passes, float penalty);

  Options options_;
  Parameters model_;
  Corpus corpus_;
  int64_t windows_ = 0;
  uint64_t shuffles_ = 0;
  std::unique_ptr<Work> work_;
};

}  // namespace stw::models::classifier
