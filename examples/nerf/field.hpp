// The model: a density for each point, and a colour that also depends on where it is seen from.
// A coarse grid of densities, the proposal, learns where along a ray the samples are needed.
#pragma once

#include "perceptron.hpp"
#include "rays.hpp"

namespace nerf {

struct Rendering {
  strewn::Tensor colors;   // [rays, 3]
  strewn::Tensor penalty;  // for training to add to the error of the colours
};

struct Field {
  // `resolution` is that of the finest level.
  Field(const strewn::Context& context, float resolution);

  // `background` broadcasts to [rays, 3], and `shifts` is as for `Rays::importance_samples`.
  Rendering render(const strewn::Context& context, const Rays& rays, int64_t samples_per_ray,
                   const strewn::Tensor& shifts, const strewn::Tensor& background) const;

  strewn::HashGridOptions grid;
  strewn::Tensor proposal, table;
  examples::Perceptron shape, paint;
};

}  // namespace nerf
