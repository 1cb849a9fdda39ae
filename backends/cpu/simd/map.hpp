// Elementwise formulas and dropout.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// In f32 or f64. Inputs that the function lacks are null, and `out` may be an input. One whose
// bit is set in `scalars` has a single element.
void map(const stw_formula& formula, stw_dtype dtype, const void* const* inputs, void* out,
         int64_t count, unsigned scalars = 0);
// Dropout of the elements from the even place `first` on, in the compute type.
void drop(const stw_dropout_args& args, int64_t first, const void* data, void* out, int64_t count);

}  // namespace stw::cpu::simd
