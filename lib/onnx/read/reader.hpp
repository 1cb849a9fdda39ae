// Reads an ONNX model as a graph. docs/onnx.md has the rules and the limits.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx {

Graph load(const char* path);
Graph load_bytes(const void* bytes, int64_t size);
// Leaves each tensor in its file, read-only, where that aligns it for its type.
Graph map(const char* path);
// Likewise in a u8 tensor on the host, which must outlive the graph.
Graph view_bytes(const Tensor& bytes);

}  // namespace stw::onnx
