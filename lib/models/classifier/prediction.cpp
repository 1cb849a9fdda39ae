#include "models/classifier/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "models/classifier/scorer.hpp"

namespace stw::models::classifier {
namespace {

struct Answer {
  int32_t label;
  float probability;
};

// Those of a share of the texts.
struct Answers {
  Vector<Answer> list;
  Vector<int64_t> counts;
};

// Where no label of a multi-label model reaches the midpoint, the best one is still the answer from
// this score up. The rarer texts without a label have been, the lower it is. The constants follow
// the most accurate bar, as measured where 1% to 50% of the texts had none.
float least_best_score(const Parameters& model) {
  if (model.unlabelled_seen == 0) return -INFINITY;
  const float share =
      static_cast<float>(model.unlabelled_seen) / static_cast<float>(model.texts_seen);
  return model.calibration.midpoint * (0.35F + 0.7F * std::sqrt(share));
}

class Ranker {
 public:
  Ranker(const Parameters& model, int64_t k, double threshold)
      : model_(model),
        scorer_(model.table, model.output, model.labels.rows()),
        k_(k),
        threshold_(threshold) {}

  Answers answer(const SparseVectors& vectors) {
    Answers answers;
    for (int64_t text = 0; text < vectors.count(); ++text) {
      rank(scores_of(vectors, text));
      answers.list.insert(answers.list.end(), ranked_.begin(), ranked_.end());
      answers.counts.push_back(std::ssize(ranked_));
    }
    return answers;
  }

 private:
  std::span<float> scores_of(const SparseVectors& vectors, int64_t text) {
    rows_.clear();
    values_.clear();
    for (size_t i = vectors.bounds[text]; i < vectors.bounds[text + 1]; ++i) {
      const int64_t row = model_.row_of(vectors.features[i]);
      if (row == kMissing) continue;
      __builtin_prefetch(model_.table.stored_row(row));
      rows_.push_back(row);
      values_.push_back(vectors.values[i]);
    }
    const std::span<float> scores = scorer_.scores(rows_, values_.data());
    require_finite(scores);
    return scores;
  }

  // The order is that of the scores, since probabilities that differ may round to the same.
  void rank(std::span<float> scores) {
    const auto best = std::max_element(scores.begin(), scores.end()) - scores.begin();
    const bool takes_all_that_apply = k_ == 0 && model_.multi_label;
    ranked_.clear();
    if (k_ > 1 || takes_all_that_apply) {
      for (int32_t label = 0; const float score : scores) {
        if (k_ > 1 || score >= model_.calibration.midpoint) ranked_.push_back({label, score});
        ++label;
      }
      const auto end = ranked_.begin() + (k_ > 1 ? k_ : std::ssize(ranked_));
      std::partial_sort(ranked_.begin(), end, ranked_.end(), [](Answer a, Answer b) {
        return a.probability != b.probability ? a.probability > b.probability : a.label < b.label;
      });
      ranked_.erase(end, ranked_.end());
    }
    if (ranked_.empty() && (!takes_all_that_apply || scores[best] >= least_best_score(model_)))
      ranked_.push_back({static_cast<int32_t>(best), 0});
    model_.calibration.to_probabilities(scores, model_.multi_label);
    for (Answer& answer : ranked_) answer.probability = scores[answer.label];
    while (!ranked_.empty() && ranked_.back().probability < threshold_) ranked_.pop_back();
  }

  const Parameters& model_;
  Scorer scorer_;
  int64_t k_;
  double threshold_;
  Vector<int64_t> rows_;
  Vector<float> values_;
  Vector<Answer> ranked_;
};

}  // namespace

std::array<Tensor, 2> predict(const Parameters& model, const text::Texts& texts, int64_t k,
                              double threshold, int64_t base) {
  if (k < -1) fail(STW_ERROR_ARGUMENT, "k", "k is ", k, ", and must be -1 or more");
  if (!(threshold >= 0 && threshold <= 1))
    fail(STW_ERROR_ARGUMENT, "threshold", "threshold is ", threshold, ", and must be from 0 to 1");
  const int64_t labels = model.labels.rows();
  if (k == -1 || k > labels) k = labels;

  const std::vector<text::Share> shares = text::shares_of(texts, nullptr, 16 + labels / 4);
  std::vector<Answers> parts(shares.size());
  text::in_parallel(shares.size(), [&](size_t place, int64_t /*worker*/) {
    const auto [first, last] = shares[place];
    texts.check(first, last);
    const SparseVectors vectors = model.featurizer.vectors_of(texts.views(first, last));
    parts[place] = Ranker(model, k, threshold).answer(vectors);
  });

  int64_t columns = k == 0 && !model.multi_label ? 1 : k;
  for (const Answers& part : parts) {
    for (const int64_t count : part.counts) columns = std::max(columns, count);
  }
  const Tensor places = Tensor::allocate(nullptr, STW_I64, {texts.count(), columns});
  const Tensor probabilities = Tensor::allocate(nullptr, STW_F32, places.shape());
  auto* place = places.data<int64_t>();
  auto* probability = probabilities.data<float>();
  for (const Answers& part : parts) {
    const Answer* answer = part.list.data();
    for (const int64_t count : part.counts) {
      for (int64_t column = 0; column < columns; ++column) {
        *place++ = column < count ? base + answer[column].label : -1;
        *probability++ = column < count ? answer[column].probability : 0;
      }
      answer += count;
    }
  }
  return {places, probabilities};
}

}  // namespace stw::models::classifier
