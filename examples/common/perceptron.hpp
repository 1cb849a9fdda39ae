// Linear layers with a ReLU between each two, initialised as PyTorch's are.
#pragma once

#include <cmath>
#include <strewn/strewn.hpp>
#include <vector>

namespace examples {

inline strewn::Tensor uniform_parameter(const strewn::Context& context, const strewn::Shape& shape,
                                        double bound) {
  return strewn::parameter(context, strewn::random_uniform(context, STW_F32, shape, -bound, bound));
}

struct Perceptron {
  // `widths` starts with that of the input.
  Perceptron(const strewn::Context& context, const std::vector<int64_t>& widths) {
    for (size_t i = 1; i < widths.size(); ++i) {
      const double bound = 1 / std::sqrt(static_cast<double>(widths[i - 1]));
      parameters.push_back(uniform_parameter(context, {widths[i], widths[i - 1]}, bound));
      parameters.push_back(uniform_parameter(context, {widths[i]}, bound));
    }
  }

  strewn::Tensor operator()(const strewn::Context& context, strewn::Tensor rows,
                            stw_activation last = STW_ACTIVATION_NONE) const {
    for (size_t i = 0; i < parameters.size(); i += 2) {
      const stw_activation activation =
          i + 2 < parameters.size() ? stw_activation{STW_ACTIVATION_RELU} : last;
      rows = strewn::linear(context, rows, parameters[i], parameters[i + 1], {activation});
    }
    return rows;
  }

  std::vector<strewn::Tensor> parameters;  // each layer's weight and bias
};

}  // namespace examples
