// Gives a graph that another program exported the weights of the model that it came from, so that
// it trains as that model would. Its results stay the same.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx {

// `bytes` are those that the graph was read from, `places` says which of their nodes each of its
// own comes from, and `producer` is the file's. Padding rows are only listed, for
// `apply_lookup_choices`.
void recover_weights(Graph& graph, std::string_view bytes, std::span<const size_t> places,
                     std::string_view producer);

// Copies the running statistics that lie in a mapped file, since training writes to them.
void own_running_statistics(Graph& graph);

}  // namespace stw::onnx
