// Texts to sparse vectors, which are a classifier's input.
#pragma once

#include "models/classifier/embedding.hpp"
#include "text/feature_hasher.hpp"

namespace stw::models::classifier {

using text::Feature;

// Texts' features, each once, and their values.
struct SparseVectors {
  text::Buffer<Feature> features;
  text::Buffer<float> values;
  Vector<size_t> bounds = {0};  // of each text's

  int64_t count() const { return std::ssize(bounds) - 1; }
};

// How much a feature of this kind counts: in a vector's length, and in how far its weights move.
inline float importance(Feature feature) {
  static constexpr float kByKind[] = {1, 0.6F, 0.2F, 1};
  return kByKind[text::kind_of(feature)];
}

struct Featurizer {
  // Above 0 for a network from elsewhere. A feature is then a row of that many, and its value is
  // its share of the text's features, so that a weighted sum is their mean.
  int64_t buckets = 0;
  bool pieces = false;                         // of words
  std::shared_ptr<const Embedding> embedding;  // or null

  // The texts are valid UTF-8. Without buckets, each vector has the hashed features with a length
  // of 1, then a constant for the bias, then the text's embedding.
  SparseVectors vectors_of(std::span<const std::string_view> texts) const;
};

}  // namespace stw::models::classifier
