// Saves a graph as an ONNX model. <strewn/onnx.h> has the rules.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx {

// The graph as its file holds it, with snapshots of its weights, so that training can go on while
// it is written. The caller has `Access::share` of them.
Graph for_file(Context& context, const Graph& given);

// These take such a graph. Initializers of more than `most_inline_bytes` in all go to a file of
// their own.
void save(const Graph& written, const char* path, int64_t most_inline_bytes);
Tensor save_bytes(const Graph& written);

}  // namespace stw::onnx
