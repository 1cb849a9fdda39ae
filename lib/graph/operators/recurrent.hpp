// The settings of the recurrent layers `rnn`, `gru` and `lstm`. Their inputs, their outputs and the
// order of their gates are ONNX's. A node's attributes are:
//
//   direction                 a Direction
//   functions, alphas, betas  for each direction: one for `rnn`, two for `gru`, three for `lstm`
//   clip                      the bound of what a gate's function is given, which may be infinite
//   hidden_size               what the weights must have, or 0
//   batch_first, linear_before_reset, input_forget
#pragma once

#include <cstdint>

namespace stw::graph {

enum class Direction : int64_t { kForward, kReverse, kBoth };

// The function of a gate. Those from kLeakyRelu on take an alpha, and from kAffine on a beta too.
enum class GateFunction : int64_t {
  kSigmoid,
  kTanh,
  kRelu,
  kSoftsign,
  kSoftplus,
  kLeakyRelu,
  kThresholdedRelu,
  kElu,
  kAffine,
  kScaledTanh,
  kHardSigmoid,
};

}  // namespace stw::graph
