// Inputs for a benchmark that was not given them.
#pragma once

#include <strewn/strewn.hpp>
#include <vector>

#include "text.hpp"

namespace command {

// Replaces each null input, and returns a row about every input. A varying size is that of a
// given input with the same name for it, and otherwise `batch`.
Rows make_up_inputs(const strewn::Context& context, const strewn::Graph& graph, int64_t batch,
                    std::vector<strewn::Tensor>& inputs);

}  // namespace command
