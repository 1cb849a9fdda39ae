#include "models/recommender/cholesky.hpp"

#include <cmath>

namespace stw::models::recommender {

// W is the inverse of the Cholesky factor L, and both are made a row at a time.
Tensor whitening_of(const Tensor& gram, double ridge) {
  // Below this share of its diagonal element, a pivot is the rounding of f32.
  constexpr double kMinPivot = 1e-5;
  const int64_t width = gram.shape()[0];
  const float* given = gram.data<float>();
  Vector<double> factor(static_cast<size_t>(width * width)), inverse(factor.size());
  for (int64_t row = 0; row < width; ++row) {
    double *own = &factor[row * width], *out = &inverse[row * width];
    const double diagonal = given[row * width + row] + ridge;
    double pivot = diagonal;
    out[row] = 1;
    for (int64_t earlier = 0; earlier < row; ++earlier) {
      double rest = given[row * width + earlier];
      for (int64_t i = 0; i < earlier; ++i) rest -= own[i] * factor[earlier * width + i];
      own[earlier] = rest * inverse[earlier * width + earlier];
      pivot -= own[earlier] * own[earlier];
      for (int64_t i = 0; i <= earlier; ++i) out[i] -= own[earlier] * inverse[earlier * width + i];
    }
    const double scale = pivot > kMinPivot * diagonal ? 1 / std::sqrt(pivot) : 0;
    for (int64_t i = 0; i <= row; ++i) out[i] *= scale;
  }
  Tensor whitening = Tensor::allocate(nullptr, STW_F32, gram.shape());
  std::ranges::transform(inverse, whitening.data<float>(),
                         [](double value) { return static_cast<float>(value); });
  return whitening;
}

}  // namespace stw::models::recommender
