// Reads an ONNX model as a graph. docs/onnx.md has the rules and the limits.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph::onnx {

Graph load(const char* path);
Graph load_bytes(const void* bytes, int64_t size);
// Leaves each tensor in its file, read-only, where that aligns it for its type.
Graph map(const char* path);

}  // namespace stw::graph::onnx
