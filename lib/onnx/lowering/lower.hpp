// The first rewrite of a plan. It turns ONNX nodes into Strewn's wherever that keeps their meaning,
// works out types and shapes for the other rewrites, and takes shape arithmetic out of the graph.
// Nodes that it makes needless are left for `prune`.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph::onnx {

// `non_constant` initializers count as no constants. What the inputs declare must be checked at
// each run.
void lower(Graph& graph, std::span<const ValueId> non_constant);

// For a subgraph, whose inputs may be anything.
Graph lowered_body(const Graph& body);

// The type and shape that a Loop's body would give an output in a turn with these inputs. What
// cannot be worked out without running it is as the body declares.
Value expected_output(const Graph& body, std::span<const Tensor> inputs, size_t output);

}  // namespace stw::graph::onnx
