// A seeded model of a few dozen operators, which can be called eagerly or captured.
#pragma once

#include <strewn/strewn.hpp>

#include "support/draw.hpp"

namespace strewn::tests {

// It avoids the spellings that a plan rewrites, since those may round differently.
class RandomProgram {
 public:
  // One that `trains` has weights that require gradients, and drops out.
  RandomProgram(const Context& context, uint64_t seed, bool trains);

  const std::vector<Tensor>& weights() const { return weights_; }
  std::vector<Tensor> draw_inputs(Draw& draw, int64_t batch) const;
  // A loss, and two values from the way there.
  std::vector<Tensor> operator()(const std::vector<Tensor>& inputs) const;

 private:
  Tensor next_value(Draw& draw, const std::vector<Tensor>& inputs, const Tensor& a,
                    const Tensor& b) const;

  Context context_;
  uint64_t seed_;
  bool trains_;
  stw_dtype dtype_;
  int64_t width_;
  std::vector<Tensor> weights_;
};

}  // namespace strewn::tests
