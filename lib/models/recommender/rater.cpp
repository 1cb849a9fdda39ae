#include "models/recommender/rater.hpp"

namespace stw::models::recommender {

Rater::Side::Side(int64_t rows, int64_t width)
    : vectors(rows, width),
      masses(rows),
      feature_vectors(0, width),
      penalty(width),
      penalty_by_mass(width),
      other_square(width) {
  std::fill_n(penalty.writable(), width, 1.0F);
}

Tensor Rater::vectors_of(stw_side side, std::span<const int64_t> rows,
                         const std::function<List(int64_t)>& features_of) const {
  // With this many ratings, a row's features count by half.
  constexpr float kHalfMass = 5;
  const Side& own = sides[side];
  Vector<int64_t> present(rows.begin(), rows.end());
  for (int64_t& row : present) row = row < own.vectors.rows() ? std::max<int64_t>(row, 0) : 0;
  Tensor vectors = own.vectors.rows() > 0
                       ? own.vectors.gather(view_of(present.data(), {std::ssize(present)}))
                       : Tensor::allocate(nullptr, STW_F32, {std::ssize(present), width()});
  for (size_t i = 0; i < rows.size(); ++i) {
    float* vector = vectors.data<float>() + i * width();
    const bool is_known = rows[i] >= 0 && rows[i] < own.vectors.rows();
    if (!is_known) std::fill_n(vector, width(), 0.0F);
    if (own.feature_vectors.rows() > 0) {
      add_features(own.feature_vectors, features_of(rows[i]),
                   kHalfMass / (kHalfMass + (is_known ? own.masses[rows[i]] : 0)), vector);
    }
    vector[other(side)] = 1;
  }
  return vectors;
}

}  // namespace stw::models::recommender
