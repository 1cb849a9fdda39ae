// Turns a graph into a faster one with the same results, errors and gradients. Values keep their
// places, and new ones come after them.
#pragma once

#include "graph/graph.hpp"

namespace stw::compile {

using namespace graph;

// All of the following, for the context's device. `non_constant` initializers, which are sorted,
// count as no constants.
Graph rewrite(Context& context, Graph graph, std::span<const ValueId> non_constant);

// Drops nodes that no output needs, unless they change a tensor or the seed, or check a size.
void prune(Graph& graph);

// Replaces each node that reads only constants by its results.
void fold_constants(Context& context, Graph& graph, std::span<const ValueId> non_constant);

// Gives each lookup in a cast of a table a cast of its own rows. In casts.cpp.
void narrow_casts(Graph& graph);

// Replaces slow spellings by fused nodes.
void fuse(Graph& graph);

}  // namespace stw::compile
