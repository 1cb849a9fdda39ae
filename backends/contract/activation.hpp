// Facts about activations, for the core and for backends written in C++.
#pragma once

#include <numbers>

#include "kernels.h"

namespace stw {

// The approximate GELU is x * sigmoid(kGeluLinear * x + kGeluCubic * x^3).
constexpr double kGeluLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715 * kGeluLinear;

// The map function of any activation but STW_ACTIVATION_NONE.
constexpr stw_map_function function_of(stw_activation activation) {
  constexpr stw_map_function kFunctions[] = {STW_MAP_RELU, STW_MAP_SIGMOID, STW_MAP_TANH,
                                             STW_MAP_GELU};
  return kFunctions[activation - STW_ACTIVATION_RELU];
}

}  // namespace stw
