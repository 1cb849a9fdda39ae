// Turns a graph into a faster one with the same results, errors and gradients. Values keep their
// places, and new ones come after them.
#pragma once

#include "graph/uses.hpp"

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

// Packs the constant weights of large layers for the CPU. That changes how their sums round, so it
// is only for those that came from a file's nodes, which have no eager calls to agree with. Their
// results are the values from `first_imported` on. In linear.cpp.
void pack_weights(Context& context, Graph& graph, ValueId first_imported,
                  std::span<const ValueId> non_constant);

// Whether the value is an initializer that stays as it is for as long as the plan is used.
bool is_constant(const Graph& graph, const Uses& uses, std::span<const ValueId> non_constant,
                 ValueId value);

}  // namespace stw::compile
