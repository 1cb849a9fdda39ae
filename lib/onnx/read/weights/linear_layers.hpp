// Dynamo's optimiser rewrites a Linear layer whose bias is zero as a Gemm with no bias and no note.
#pragma once

#include "onnx/node.hpp"
#include "onnx/read/weights/origins.hpp"

namespace stw::onnx {

// Gives each such Gemm an origin, from the module's parameters that no note names.
void find_linear_layers(const Graph& graph, Origins& origins);
// Gives it its bias back.
void restore_biases(Graph& graph, const Origins& origins);

}  // namespace stw::onnx
