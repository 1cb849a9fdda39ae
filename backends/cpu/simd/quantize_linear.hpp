// Quantising f32 values to bytes with one scale and zero point.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// How far values reach on either side of 0. Neither is negative, and a NaN makes both NaN.
struct Reach {
  float below, above;
};
Reach reach_of(const float* data, int64_t count);

// Elements [first, last), with a scale and a zero point that are set.
void quantize_linear(const stw_quantize_linear_args& args, int64_t first, int64_t last);

}  // namespace stw::cpu::simd
