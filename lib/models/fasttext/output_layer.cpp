#include "models/fasttext/output_layer.hpp"

#include <algorithm>
#include <cmath>

namespace stw::models::fasttext {
namespace {

// fastText adds this to each probability before its logarithm, and reports the sum.
constexpr float kFloor = 1e-5F;

using Prediction = OutputLayer::Prediction;

bool is_better(Prediction a, Prediction b) { return a.probability > b.probability; }

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

// fastText's table, of 512 steps from -8 to 8.
float stepped_sigmoid(float logit) {
  if (logit < -8 || logit > 8) return logit < 0 ? 0 : 1;
  return sigmoid(std::floor((logit + 8) * 32) / 32 - 8);
}

// `best` is a heap with the worst of them first.
bool is_among(const std::vector<Prediction>& best, size_t k, float probability) {
  return best.size() < k || probability >= best.front().probability;
}

void keep(std::vector<Prediction>& best, size_t k, Prediction prediction) {
  best.push_back(prediction);
  std::ranges::push_heap(best, is_better);
  if (best.size() <= k) return;
  std::ranges::pop_heap(best, is_better);
  best.pop_back();
}

}  // namespace

OutputLayer::OutputLayer(Matrix weights, Loss loss, std::span<const int64_t> label_counts)
    : weights_(weights), loss_(loss), labels_(static_cast<int32_t>(label_counts.size())) {
  if (labels_ == 0) io::refuse("it is a classifier with no labels");
  if (weights_.rows() != labels_)
    io::refuse("it has ", labels_, " labels, and its output matrix has ", weights_.rows(), " rows");
  if (loss == Loss::kHierarchicalSoftmax) build_tree(label_counts);
}

// Huffman's. The labels come in falling order of their counts, and the nodes in rising order.
void OutputLayer::build_tree(std::span<const int64_t> label_counts) {
  std::vector<double> counts(label_counts.begin(), label_counts.end());
  int32_t leaf = labels_ - 1, node = labels_;
  const auto take_rarest = [&] {
    const bool has_node = node < std::ssize(counts);
    return leaf >= 0 && (!has_node || counts[leaf] < counts[node]) ? leaf-- : node++;
  };
  for (int32_t made = 1; made < labels_; ++made) {
    const int32_t left = take_rarest(), right = take_rarest();
    tree_.push_back({left, right});
    counts.push_back(counts[left] + counts[right]);
  }
}

float OutputLayer::logit(int32_t row, std::span<const float> hidden, Scratch& scratch) const {
  const float value = weights_.dot(row, hidden.data(), scratch.row.data());
  if (!std::isfinite(value)) io::refuse("the model's weights give a score that is not finite");
  return value;
}

void OutputLayer::search_tree(std::span<const float> hidden, size_t k, float threshold,
                              Scratch& scratch) const {
  scratch.waiting.assign(1, {1, 2 * labels_ - 2});
  while (!scratch.waiting.empty()) {
    const auto [probability, node] = scratch.waiting.back();
    scratch.waiting.pop_back();
    if (probability < threshold + kFloor || !is_among(scratch.best, k, probability)) continue;
    if (node < labels_) {
      keep(scratch.best, k, {probability, node});
      continue;
    }
    const float rightward = sigmoid(logit(node - labels_, hidden, scratch));
    Prediction likely = {probability * (rightward + kFloor), tree_[node - labels_].right};
    Prediction unlikely = {probability * (1 - rightward + kFloor), tree_[node - labels_].left};
    // The likelier side goes first, so that most of the rest is never scored.
    if (is_better(unlikely, likely)) std::swap(likely, unlikely);
    scratch.waiting.push_back(unlikely);
    scratch.waiting.push_back(likely);
  }
}

void OutputLayer::score_all(std::span<const float> hidden, Scratch& scratch) const {
  std::vector<float>& scores = scratch.scores;
  scores.resize(static_cast<size_t>(labels_));
  for (int32_t label = 0; label < labels_; ++label) scores[label] = logit(label, hidden, scratch);
  if (loss_ != Loss::kSoftmax) {
    std::ranges::transform(scores, scores.begin(), stepped_sigmoid);
    return;
  }
  const float highest = std::ranges::max(scores);
  float total = 0;
  for (float& score : scores) total += score = std::exp(score - highest);
  for (float& score : scores) score /= total;
}

void OutputLayer::predict(std::span<const float> hidden, size_t k, float threshold,
                          Scratch& scratch) const {
  scratch.best.clear();
  scratch.row.resize(hidden.size());
  if (loss_ == Loss::kHierarchicalSoftmax) {
    search_tree(hidden, k, threshold, scratch);
  } else {
    score_all(hidden, scratch);
    for (int32_t label = 0; const float score : scratch.scores) {
      if (score >= threshold && is_among(scratch.best, k, score + kFloor))
        keep(scratch.best, k, {score + kFloor, label});
      ++label;
    }
  }
  std::ranges::sort_heap(scratch.best, is_better);
}

}  // namespace stw::models::fasttext
