// Holds an operator to its reference loop.
//
//   TEST_CASE("relu", "[relu]") {
//     conform(kFloatTypes, [](Trial& trial) {
//       return Case{.inputs = {trial.values(trial.dtype, trial.any_shape())},
//                   .expected = [](const Arrays& in) { return reference::relu(in[0]); },
//                   .call = [](const Operands& in) { return relu(in.context, in[0]); },
//                   .differentiable = {0}};
//     });
//   }
#pragma once

#include <catch2/catch.hpp>
#include <span>

#include "harness/case.hpp"
#include "harness/trial.hpp"

namespace strewn::tests {

// Draws small, wide and large cases in each of `types`, and runs each on every implementation; the
// large ones at several thread counts, which must give the same bits. The seeds follow from the
// test's name and from --rng-seed.
void conform(std::span<const stw_dtype> types, const std::function<Case(Trial&)>& draw_case);

// Where a trial costs many times more, as under emulation, one in STREWN_TEST_ONE_IN of them runs.
bool is_sampled(uint64_t seed);

}  // namespace strewn::tests
