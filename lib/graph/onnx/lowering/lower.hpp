// The first rewrite of a plan. It turns ONNX nodes into Strewn's wherever that keeps their meaning,
// works out types and shapes for the other rewrites, and takes shape arithmetic out of the graph.
// Nodes that it makes needless are left for `prune`.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph::onnx {

// `unsteady` initializers count as no constants. What the inputs declare must be checked at each
// run.
void lower(Graph& graph, std::span<const ValueId> unsteady);

// For a subgraph, whose inputs may be anything.
Graph lowered_body(const Graph& body);

}  // namespace stw::graph::onnx
