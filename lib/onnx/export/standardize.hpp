// Puts a graph into ONNX's vocabulary, as far as that goes.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx::forms {

// The nodes that stand for one of the given graph's, which follow those of the one before.
struct Span {
  int64_t count;
  int64_t own = 0;  // for an ONNX node, where it is among them
};

struct Standardized {
  Graph graph;  // it keeps the given values' names
  std::vector<Span> spans;
};

Standardized standardize(const Graph& given);

}  // namespace stw::onnx::forms
