// A model's inputs, from the command line.
#pragma once

#include <strewn/strewn.hpp>
#include <string>
#include <vector>

namespace command {

// A word is NAME=NUMBERS, NAME=FILE, an archive with inputs by their names, or an npy file for the
// only input. The result is in the graph's order, with its types, and on the context's device. An
// input that no word gives is null.
std::vector<strewn::Tensor> read_inputs(const strewn::Context& context, const strewn::Graph& graph,
                                        const std::vector<std::string>& words);

}  // namespace command
