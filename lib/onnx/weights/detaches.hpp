// Stops gradients where the exported model called `detach`.
#pragma once

#include "graph/graph.hpp"
#include "onnx/weights/origins.hpp"

namespace stw::graph::onnx {

// Dynamo writes the call as an Identity, and its optimiser leaves only the name among a reader's
// arguments. Either becomes an unrecorded Identity. Gives the new nodes, each with the place of the
// node that it must come before, in order.
std::vector<std::pair<size_t, Node>> restore_detaches(Graph& graph, const Origins& origins);

}  // namespace stw::graph::onnx
