// The bag that stands for PyTorch's Loop, with the Loop's rules: a negative id counts from the end,
// and offsets are clamped as a Slice's bounds are. An empty bag is zeros, as in PyTorch.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph::onnx {

// The inputs and the attributes `reduce` and `include_last_offset` are those of `embedding_bag`.
extern const Operator kLoopBag;

}  // namespace stw::graph::onnx
