#include "models/classifier/featurizer.hpp"

#include <bit>
#include <cmath>

#include "contract/random.h"

namespace stw::models::classifier {
namespace {

// Beside hashed features of length 1. Like their importances, these did best across data sets.
constexpr float kBiasValue = 0.2F, kEmbeddingLength = 0.6F;

// The features that are no hashes. An embedding's columns follow the bias.
constexpr Feature other_feature(int64_t number) {
  return static_cast<Feature>(number) << 2 | text::kOtherFeature;
}

// Appends each of a text's features to the vectors once, with the number of times that it occurs.
class Counter {
 public:
  explicit Counter(SparseVectors& out)
      : out_(out), multiplier_(stw_random_bits(reinterpret_cast<uintptr_t>(this), 0) | 1) {}

  void start_text() {
    first_ = out_.features.size();
    slots_.clear();
  }

  void add(std::span<const Feature> features) {
    make_room(out_.features.size() - first_ + features.size());
    Feature* const known = out_.features.room(features.size()) - size();
    float* const counts = out_.values.room(features.size()) - size();
    auto end = static_cast<uint32_t>(size());
    for (const Feature feature : features) {
      uint32_t& slot = slot_of(feature, known);
      if (slot != 0) {
        ++counts[slot - 1];
      } else {
        known[end] = feature;
        counts[end] = 1;
        slot = ++end;
      }
    }
    out_.features.end_at(known + end);
    out_.values.end_at(counts + end);
  }

 private:
  size_t size() const { return out_.features.size() - first_; }

  uint32_t& slot_of(Feature feature, const Feature* known) {
    size_t place = feature * multiplier_ >> shift_;
    while (slots_[place] != 0 && known[slots_[place] - 1] != feature)
      place = (place + 1) & (slots_.size() - 1);
    return slots_[place];
  }

  // A table that is mostly empty spares the probes, whose branches cannot be predicted.
  void make_room(size_t count) {
    if (4 * count <= slots_.size()) return;
    slots_.assign(std::bit_ceil(8 * count), 0);
    shift_ = 64 - std::countr_zero(slots_.size());
    const Feature* known = out_.features.begin() + first_;
    for (uint32_t i = 0; i < size(); ++i) slot_of(known[i], known) = i + 1;
  }

  SparseVectors& out_;
  uint64_t multiplier_;  // unknown to whoever might craft collisions; no result depends on it
  size_t first_ = 0;
  Vector<uint32_t> slots_;  // a place among the text's features plus 1, or 0
  int shift_ = 0;
};

void scale(std::span<float> values, double factor) {
  for (float& value : values) value *= static_cast<float>(factor);
}

// Repeats count for less and less, as in TF-IDF with a sublinear TF.
void normalize(const Feature* features, std::span<float> counts) {
  double squares = 0;
  for (float& value : counts) {
    if (value > 1) value = 1 + std::log(value) / 2;
    squares += importance(*features++) * value * value;
  }
  if (squares > 0) scale(counts, 1 / std::sqrt(squares));
}

void append_embedding(std::span<const float> vector, SparseVectors& out) {
  double squares = 0;
  for (const float value : vector) squares += double{value} * value;
  if (!std::isfinite(squares)) fail(STW_ERROR_FORMAT, "embedder", "an embedding is not finite");
  if (squares == 0) return;
  const auto factor = static_cast<float>(kEmbeddingLength / std::sqrt(squares));
  for (int64_t column = 0; const float value : vector) {
    out.features.push(other_feature(++column));
    out.values.push(value * factor);
  }
}

}  // namespace

SparseVectors Featurizer::vectors_of(std::span<const std::string_view> texts) const {
  const text::FeatureSet own_set = {true, 2, pieces ? 5U : 0U};
  text::FeatureHasher hasher(buckets > 0 ? text::FeatureSet::for_buckets(pieces) : own_set);
  const Tensor embedded = embedding ? embedding->embed(texts) : Tensor();
  const auto width = static_cast<size_t>(embedded ? embedded.shape()[1] : 0);
  SparseVectors out;
  out.bounds.reserve(texts.size() + 1);
  Counter counter(out);
  Vector<Feature> rows;
  for (const std::string_view text : texts) {
    const size_t first = out.features.size();
    size_t total = 0;
    hasher.start(text);
    counter.start_text();
    for (auto some = hasher.next(); !some.empty(); some = hasher.next()) {
      if (buckets > 0) {
        rows.clear();
        for (const Feature feature : some) rows.push_back(text::bucket_of(feature, buckets));
        some = rows;
      }
      counter.add(some);
      total += some.size();
    }
    const std::span<float> values(out.values.begin() + first, out.values.size() - first);
    if (buckets > 0) {
      if (total > 0) scale(values, 1 / static_cast<double>(total));
    } else {
      normalize(out.features.begin() + first, values);
      out.features.push(other_feature(0));
      out.values.push(kBiasValue);
      if (embedded) append_embedding({embedded.data<float>() + out.count() * width, width}, out);
    }
    out.bounds.push_back(out.features.size());
  }
  return out;
}

}  // namespace stw::models::classifier
