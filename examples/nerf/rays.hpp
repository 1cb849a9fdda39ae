// A batch of rays as tensors, and the samples along them.
#pragma once

#include <strewn/strewn.hpp>

#include "space.hpp"

namespace nerf {

// Each is [rays, samples], front to back. A sample's length reaches to the next one.
struct Samples {
  strewn::Tensor angles, lengths;
  strewn::Tensor bins{};  // for importance samples: the bin that each lies in
};

class Rays {
 public:
  // `arcs` has an `Arc` in each row.
  Rays(const strewn::Context& context, const strewn::Tensor& arcs);

  // The middles of equal bins.
  Samples even_samples(const strewn::Context& context, int64_t count) const;
  // Spread as `weights` [rays, bins] are over equal bins. `shifts` in [0, 1) broadcasts to
  // [rays, 1], and moves each sample that share of the way to the next.
  Samples importance_samples(const strewn::Context& context, const strewn::Tensor& weights,
                             int64_t count, const strewn::Tensor& shifts) const;

  // Both are [rays, samples, 3]. The points lie in the unit cube.
  strewn::Tensor points(const strewn::Context& context, const Samples& samples) const;
  strewn::Tensor directions(const strewn::Context& context, const Samples& samples) const;

 private:
  strewn::Tensor columns(const strewn::Context& context, int64_t first, int64_t count = 1) const;

  strewn::Tensor arcs_, near_, span_;
};

inline strewn::Tensor scalar(const strewn::Context& context, double value) {
  return strewn::full(context, STW_F32, {}, value);
}

// A row for each struct of floats.
template <class Row>
strewn::Tensor rows_of(const strewn::Context& context, const std::vector<Row>& rows) {
  constexpr int64_t kWidth = sizeof(Row) / sizeof(float);
  return strewn::tensor(context, STW_F32, {std::ssize(rows), kWidth}, rows.data());
}

}  // namespace nerf
