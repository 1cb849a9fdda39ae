// What keeps a bad gradient out of a parameter and its state.
#pragma once

#include "contract/step_rules.hpp"
#include "cpu/simd/update.hpp"

namespace stw::cpu {

// Whether the numbers that the gradients are made from show, in one pass, that the step is safe.
bool is_surely_safe(const stw_step_args& args);

// The largest magnitude in a tile of a merged gradient. A NaN counts as infinity.
double largest_magnitude(const stw_update& update, const simd::GradientRows& rows);

// Updates copies of these rows, and says whether a finite weight or state would become infinite.
bool would_overflow(const stw_update& update, const simd::GradientRows& rows, double scale);

}  // namespace stw::cpu
