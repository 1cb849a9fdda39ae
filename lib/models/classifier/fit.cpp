#include "models/classifier/fit.hpp"

#include <cmath>
#include <numeric>

#include "contract/random.h"
#include "models/classifier/pieces.hpp"
#include "models/classifier/shuffle.hpp"

namespace stw::models::classifier {
namespace {

// The penalties that are tried, as multiples of the examples' mean reach. A fit stops at the
// first that does worse than the one before.
constexpr float kPenalties[] = {2.5F, 0.6F, 0.15F};
// In nats, so that a few texts, which tell little, are learned closely.
constexpr double kWeakerPenaltyBonus = 2;
// The passes that follow. More texts repeat each other more, and need fewer.
constexpr int64_t kMinPasses = 1, kMinPassesUntried = 2, kMaxPasses = 6, kEnoughVisits = 25000;
constexpr int64_t kMaxEpochs = 10000;
constexpr double kMinPenalty = 1e-6, kMaxPenalty = 1e6;

// Enough held-out texts to tell penalties apart. A small corpus gives them in several folds.
constexpr int64_t kHeldOutTexts = 1500, kMaxFolds = 5, kMaxHeldOutScores = 1 << 21;

// The shares of a window's work.
constexpr double kReading = 0.3, kTrying = 0.4, kLearning = 0.3;
// Some milliseconds each.
constexpr int64_t kPieceBytes = 128 << 10, kPieceWeights = 8 << 20;

// The allocator's cache would keep the hash tables that many features outgrew, and the copies of
// the table that earlier windows left. No later block has their sizes.
void trim_after(const Examples& examples) {
  constexpr size_t kManyFeatures = 1 << 20;
  if (examples.features().size() > kManyFeatures) memory::trim();
}

}  // namespace

ClassifierFit::ClassifierFit(const Options& options, std::shared_ptr<const Embedding> embedding)
    : options_(options), corpus_(stw_random_key(options.seed)) {
  if (options.epochs < 0 || options.epochs > kMaxEpochs) {
    fail(STW_ERROR_ARGUMENT, "epochs", "epochs is ", options.epochs, ", and must be from 0 to ",
         kMaxEpochs);
  }
  if (options.penalty != 0 && !(options.penalty >= kMinPenalty && options.penalty <= kMaxPenalty)) {
    fail(STW_ERROR_ARGUMENT, "penalty", "penalty is ", options.penalty, ", and must be 0, or from ",
         kMinPenalty, " to ", kMaxPenalty);
  }
  model_.seed = options.seed;
  model_.featurizer.embedding = std::move(embedding);
}

void ClassifierFit::add(const text::Texts& texts, const GivenLabels& labels) {
  require_unstarted();
  texts.check(0, texts.count());
  if (model_.labels.rows() == 0) model_.labels = IdIndex(labels.ids().type());
  const auto [sets, added] = labels.number(model_.labels, model_.output.max_labels());
  model_.labels.reserve(added.list());
  corpus_.add(texts, sets);
  model_.labels.append(added.list());
  model_.multi_label |= labels.has_counts();
}

void ClassifierFit::start() {
  if (corpus_.count() == 0) fail(STW_ERROR_ARGUMENT, "texts", "there are no texts to learn from");
  if (model_.labels.rows() < 2) {
    fail(STW_ERROR_ARGUMENT, "labels",
         "a classifier needs at least two labels, and the texts have ",
         model_.labels.rows() == 0 ? "none" : "only one");
  }
  // Indexed afresh, so that the file does not depend on the batches that the labels came in.
  const auto [ids, lengths] = model_.labels.to_tensors();
  const Ids labels(ids, lengths, "labels", "label_lengths", 0);
  model_.labels = IdIndex(labels.type(), labels.list());
  windows_ = corpus_.close();
  for (int64_t window = 0; window < windows_; ++window)
    then(0, [this, window] { read_window(window); });
}

void ClassifierFit::read_window(int64_t window) {
  work_ = std::make_unique<Work>();
  Work& work = *work_;
  work.window = corpus_.take_window(window);
  const int64_t count = std::ssize(work.window.texts);
  if (count == 0) return;
  if (windows_ == 1)
    model_.featurizer.pieces = gains_from_pieces(work.window.texts, model_.labels.rows());
  const int64_t pieces =
      std::min<int64_t>(count, 4 * std::ssize(work.window.records) / kPieceBytes + 1);
  then(kReading / windows_, pieces, [this, &work, count, pieces](int64_t piece) {
    const size_t first = piece * count / pieces, size = (piece + 1) * count / pieces - first;
    work.examples.add(model_.featurizer, std::span(work.window.texts).subspan(first, size),
                      std::span(work.window.labels).subspan(first, size));
  });
  then(0, [this, &work, count, window] {
    work.examples.close();
    trim_after(work.examples);
    work.lesson.emplace(model_, work.examples, model_.labels.rows());
    then_in_pieces(0, count, [&work](int64_t first, int64_t last) {
      work.examples.renumber(first, last, work.lesson->numbering());
    });
    then(0, [this, &work, count, window] {
      work.solver.emplace(model_, work.examples, *work.lesson);
      work.dealt.resize(count);
      std::iota(work.dealt.begin(), work.dealt.end(), 0);
      shuffle(work.dealt, stw_random_bits(model_.seed, ++shuffles_));
      if (model_.penalty == 0 || window == windows_ - 1) plan_trials(model_.penalty == 0);
    });
    then(0, [this] { learn_window(); });
  });
}

void ClassifierFit::plan_trials(bool chooses_penalty) {
  Work& work = *work_;
  const int64_t count = work.examples.count(), labels = model_.labels.rows();
  const int64_t wanted = std::min(kHeldOutTexts, kMaxHeldOutScores / labels);
  work.fold_size = std::min(wanted, (count + kMaxFolds - 1) / kMaxFolds);
  work.folds = std::min(count, wanted) / work.fold_size;

  const auto add_trial = [&](double penalty) {
    work.trials.push_back({static_cast<float>(penalty), HeldOut(labels, model_.multi_label), {}});
  };
  double reach = 0;
  for (const int32_t example : held_out(0)) reach += work.solver->reach(example);
  reach /= static_cast<double>(work.fold_size);
  if (!chooses_penalty) {
    add_trial(model_.penalty);
  } else if (options_.penalty > 0) {
    add_trial(options_.penalty * reach);
  } else {
    for (const float penalty : kPenalties) add_trial(penalty * reach);
  }
  for (int64_t fold = 0; fold < work.folds; ++fold) {
    then(0, [this, fold] { try_penalty(fold, 0); });
    if (fold == work.folds - 1) break;
    then_in_pieces(0, count, [&work](int64_t first, int64_t last) {
      work.solver->unlearn(std::span(work.dealt).subspan(first, last - first));
    });
  }
  then(0, [this] { choose_trial(); });
}

// Each penalty starts from the rows that the one before it left.
void ClassifierFit::try_penalty(int64_t fold, size_t trial) {
  Work& work = *work_;
  const double share = kTrying / static_cast<double>(work.folds * work.trials.size());
  const int64_t passes = work.trials.size() == 1 || work.folds > 1 ? 2 : 1;
  then_train(share, held_out(fold), passes, work.trials[trial].penalty);
  then(0, [this, &work, fold, trial] {
    Trial& tried = work.trials[trial];
    score_held_out(fold, tried.held_out);
    if (fold == work.folds - 1) {
      tried.result = tried.held_out.fit();
      tried.result.loss -= kWeakerPenaltyBonus * static_cast<double>(trial);
      if (trial > 0 && tried.result.loss > work.trials[trial - 1].result.loss)
        work.trials.erase(work.trials.begin() + trial + 1, work.trials.end());
    }
    if (trial + 1 < work.trials.size()) try_penalty(fold, trial + 1);
  });
}

// A text whose one label the others lack says nothing of the labels that a model knows.
void ClassifierFit::score_held_out(int64_t fold, HeldOut& scores) const {
  Work& work = *work_;
  Vector<bool> is_known(static_cast<size_t>(model_.labels.rows()));
  size_t unknown = model_.multi_label ? 0 : is_known.size();
  for (size_t i = 0; unknown > 0 && i < work.order.size(); ++i) {
    const int32_t label = work.examples[work.order[i]].labels[0];
    unknown -= is_known[label] ? 0 : 1;
    is_known[label] = true;
  }
  for (const int32_t example : held_out(fold)) {
    const LabelSet labels = work.examples[example].labels;
    if (model_.multi_label || is_known[labels[0]]) scores.add(work.solver->scores(example), labels);
  }
}

void ClassifierFit::choose_trial() {
  const auto is_better = [](const Trial& a, const Trial& b) {
    return a.result.loss < b.result.loss;
  };
  const Trial& best = *std::min_element(work_->trials.begin(), work_->trials.end(), is_better);
  model_.penalty = best.penalty;
  model_.calibration = model_.multi_label ? best.result.calibration
                                          : best.held_out.with_noise(best.result.calibration);
  if (model_.multi_label) return;
  // Scores grow once the held-out texts are learned too, by more than the model gains.
  const double share = static_cast<double>(work_->fold_size) / work_->examples.count();
  model_.calibration.slope *= static_cast<float>(1 - share / 2);
}

void ClassifierFit::learn_window() {
  Work& work = *work_;
  const int64_t enough =
      std::clamp(kEnoughVisits / work.examples.count() + 1,
                 work.trials.size() > 1 ? kMinPasses : kMinPassesUntried, kMaxPasses);
  const int64_t passes = options_.epochs > 0 ? options_.epochs : enough;
  then_train(work.trials.empty() ? kTrying + kLearning : kLearning, {}, passes, model_.penalty);
  then_in_pieces(0, work.examples.count(), [this, &work](int64_t first, int64_t last) {
    work.solver->inform(first, last, model_.penalty);
  });
  then(0, [this, &work] {
    work.solver.reset();
    work.lesson->write_to(model_, {}, [](const std::function<void()>& change) { change(); });
    work_.reset();
  });
}

std::span<const int32_t> ClassifierFit::held_out(int64_t fold) const {
  return std::span(work_->dealt).subspan(fold * work_->fold_size, work_->fold_size);
}

void ClassifierFit::then_in_pieces(double share, int64_t examples,
                                   const std::function<void(int64_t, int64_t)>& run) {
  Work& work = *work_;
  const int64_t weights = work.examples.entry_count() * (work.lesson->table().width() + 32) +
                          work.examples.count() * model_.labels.rows() * 4;
  const int64_t pieces = std::min(examples, weights / kPieceWeights + 1);
  then(share / windows_, pieces,
       [=](int64_t piece) { run(piece * examples / pieces, (piece + 1) * examples / pieces); });
}

void ClassifierFit::then_train(double share, std::span<const int32_t> left_out, int64_t passes,
                               float penalty) {
  Work& work = *work_;
  work.order.assign(work.dealt.begin(), work.dealt.end());
  if (!left_out.empty()) {
    const auto first = work.order.begin() + (left_out.data() - work.dealt.data());
    work.order.erase(first, first + std::ssize(left_out));
  }
  for (int64_t pass = 0; pass < passes; ++pass) {
    then_in_pieces(
        share / passes, std::ssize(work.order), [=, this, &work](int64_t first, int64_t last) {
          if (first == 0) shuffle(work.order, stw_random_bits(model_.seed, ++shuffles_));
          work.solver->train(std::span(work.order).subspan(first, last - first), penalty);
        });
  }
}

}  // namespace stw::models::classifier
