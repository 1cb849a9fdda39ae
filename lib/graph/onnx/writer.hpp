// Saves a graph as an ONNX model. <strewn/onnx.h> has the rules.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph::onnx {

// Initializers of more than `most_inline_bytes` in all go to a file of their own.
void save(Context& context, const Graph& graph, const char* path, int64_t most_inline_bytes);
Tensor save_bytes(Context& context, const Graph& graph);

}  // namespace stw::graph::onnx
