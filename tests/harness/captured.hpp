// Runs a case through graphs, so that all that is asked of its eager calls is asked of their nodes.
#pragma once

#include "harness/case.hpp"

namespace strewn::tests {

// Each form is captured at its first call with operands of some types, on copies that are then
// wiped.
Case through_graphs(Case example);

}  // namespace strewn::tests
