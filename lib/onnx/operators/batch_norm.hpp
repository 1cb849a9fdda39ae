// BatchNormalization as ONNX defines it, and as the layer of PyTorch's that keeps its statistics.
#pragma once

#include "onnx/operators/call.hpp"

namespace stw::graph::onnx {

Tensor batch_norm(const Call& call);

// With a BatchNormalization's inputs and attributes. In training it normalises by the batch, and
// also gives the next running mean and variance. In serving it normalises by the running ones, and
// those two outputs are null.
extern const Operator kTrackedBatchNorm;

// Copies one of those outputs, unless it is null, into the initializer that is its second input.
extern const Operator kStoreStatistic;

}  // namespace stw::graph::onnx
