#include "models/recommender/features.hpp"

#include "ops/operators.hpp"

namespace stw::models::recommender {

// Each round adds to a feature the mean of what its rows still lack. Few rounds are the penalty.
Table fit_features(const Sparse& features, const Tensor& targets, std::span<const float> counts) {
  constexpr int64_t kRounds = 8;
  // A target of this many events is trusted by half, and so is a feature of this many targets.
  constexpr float kHalfTrust = 3;
  const int64_t width = targets.shape()[1];
  if (features.size() == 0) return {0, width};

  const Transposed by_feature(features);
  Vector<float> shares, trusts;
  for (int64_t row = 0; row < features.rows(); ++row) {
    const size_t size = features[row].ids.size();
    shares.insert(shares.end(), size, 1 / static_cast<float>(std::max<size_t>(size, 1)));
    trusts.insert(trusts.end(), size, counts[row] / (counts[row] + kHalfTrust));
  }
  Vector<float> pulls;
  by_feature.reorder(trusts.data(), pulls);
  for (int64_t feature = 0; feature < by_feature.rows(); ++feature) {
    const std::span own(pulls.begin() + by_feature.offsets[feature],
                        pulls.begin() + by_feature.offsets[feature + 1]);
    float total = kHalfTrust;
    for (const float pull : own) total += pull;
    for (float& pull : own) pull /= total;
  }

  Host host;
  Tensor vectors = Table(features.columns, width).snapshot();
  const Tensor guesses = host.allocate(STW_F32, targets.shape());
  const Tensor step = host.allocate(STW_F32, vectors.shape());
  for (int64_t round = 0; round < kRounds; ++round) {
    features.multiply(shares.data(), vectors, {0, features.rows()}, guesses);
    by_feature.multiply(pulls.data(), ops::subtract(host, targets, guesses), {0, by_feature.rows()},
                        step);
    vectors = ops::add(host, vectors, step);
  }
  return Table(frozen(vectors));
}

bool add_features(const Table& vectors, const List& features, float factor, float* out) {
  const auto has_vector = [&](int32_t feature) { return feature < vectors.rows(); };
  const auto count = static_cast<float>(std::ranges::count_if(features.ids, has_vector));
  for (const int32_t feature : features.ids) {
    if (!has_vector(feature)) continue;
    for (int64_t i = 0; i < vectors.width(); ++i)
      out[i] += factor / count * vectors.row(feature)[i];
  }
  return count > 0;
}

}  // namespace stw::models::recommender
