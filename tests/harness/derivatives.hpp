// Gradients against finite differences of the reference loops.
#pragma once

#include "harness/expectation.hpp"
#include "support/draw.hpp"

namespace strewn::tests {

// Whether the case has a gradient, and inputs tame enough for finite differences.
bool has_derivatives(const Case& example, const Array& output);

// Runs the case in f64 and checks each gradient along a random direction, in which an error in any
// element shows. Returns those gradients, as what the case's own type must come near.
std::vector<Expectation> checked_gradients(const Context& context, const Case& example,
                                           const Array& output_grad, Draw& draw);

// Differentiates the gradients again, with respect to the inputs and to `output_grad`.
void check_second_derivatives(const Context& context, const Case& example, const Array& output_grad,
                              Draw& draw);

}  // namespace strewn::tests
