// Stops gradients where the exported model called `detach`.
#pragma once

#include "onnx/node.hpp"
#include "onnx/read/weights/origins.hpp"

namespace stw::onnx {

// Dynamo writes the call as an Identity, and its optimiser leaves only the name among a reader's
// arguments. Either becomes an unrecorded Identity. Gives the new nodes, each with the place of the
// node that it must come before, in order.
std::vector<std::pair<size_t, Node>> restore_detaches(Graph& graph, const Origins& origins);

}  // namespace stw::onnx
