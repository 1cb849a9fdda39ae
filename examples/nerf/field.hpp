// The model: a density for each point, and a colour that also depends on where it is seen from.
#pragma once

#include "marcher.hpp"
#include "perceptron.hpp"

namespace nerf {

class Field {
 public:
  explicit Field(const strewn::Context& context);

  std::vector<strewn::Tensor> parameters() const;
  std::vector<float> densities_at(const strewn::Context& context,
                                  const std::vector<Vector>& points) const;
  // The colour of each ray, [rays, 3], in front of a background that broadcasts to that shape.
  strewn::Tensor render(const strewn::Context& context, const Samples& samples,
                        const strewn::Tensor& background) const;

 private:
  struct Matter {
    strewn::Tensor densities, features;
  };
  Matter matter_at(const strewn::Context& context, const std::vector<Vector>& points) const;

  strewn::Tensor table_;
  examples::Perceptron shape_, paint_;
};

inline strewn::Tensor rows_of(const strewn::Context& context, const std::vector<Vector>& vectors) {
  return strewn::tensor(context, STW_F32, {std::ssize(vectors), 3}, vectors.data());
}

}  // namespace nerf
