// What PyTorch's dynamo exporter notes beside each node: the call that it came from, as in
//
//   %rows = call_function[target=torch.ops.aten.embedding.default](args = (%p_weight, %ids, 0), …
//
// That names the parameters that the exporter merged, and the padding row that it dropped.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

namespace stw::graph::onnx {

struct Origin {
  bool known = false;
  bool linear = false;                  // whether the call is that of a Linear layer
  std::vector<std::string> parameters;  // among its arguments, by their names in the module
  int64_t padding_row = -1;             // of an Embedding
};

struct Origins {
  std::vector<Origin> nodes;  // one for each node of the graph
  std::unordered_set<std::string> parameters;
};

// From the bytes of a graph that has been read.
Origins read_origins(std::string_view graph);

}  // namespace stw::graph::onnx
