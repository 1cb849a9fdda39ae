// From a text's vector to its most probable labels, for each of fastText's losses.
#pragma once

#include "models/fasttext/matrix.hpp"

namespace stw::models::fasttext {

enum class Loss : uint8_t { kHierarchicalSoftmax = 1, kNegativeSampling, kSoftmax, kOneVersusAll };

class OutputLayer {
 public:
  struct Prediction {
    float probability;
    int32_t label;  // or on the way there, a node of the tree
  };
  struct Scratch {
    std::vector<Prediction> best, waiting;
    std::vector<float> scores, row;
  };

  OutputLayer() = default;
  OutputLayer(Matrix weights, Loss loss, std::span<const int64_t> label_counts);

  // Leaves up to `k` labels in `scratch.best`, the best first.
  void predict(std::span<const float> hidden, size_t k, float threshold, Scratch& scratch) const;

 private:
  struct Branch {
    int32_t left, right;
  };

  void build_tree(std::span<const int64_t> label_counts);
  float logit(int32_t row, std::span<const float> hidden, Scratch& scratch) const;
  void search_tree(std::span<const float> hidden, size_t k, float threshold,
                   Scratch& scratch) const;
  void score_all(std::span<const float> hidden, Scratch& scratch) const;

  Matrix weights_;
  Loss loss_ = Loss::kSoftmax;
  int32_t labels_ = 0;
  std::vector<Branch> tree_;  // the nodes after the labels, with the root last
};

}  // namespace stw::models::fasttext
