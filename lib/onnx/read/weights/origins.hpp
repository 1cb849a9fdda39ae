// What PyTorch's dynamo exporter notes beside each node: the call that it came from, as in
//
//   %rows = call_function[target=torch.ops.aten.embedding.default](args = (%p_weight, %ids, 0), …
//
// That names the parameters that the exporter merged, and the padding row that it dropped.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace stw::onnx {

struct Origin {
  bool known = false;
  bool linear = false;                  // whether the call is that of a Linear layer
  std::vector<std::string> parameters;  // among its arguments, by their names in the module
  int64_t padding_row = -1;             // of an Embedding
  bool scales_by_frequency = false;     // likewise
  bool detaches = false;
  // These lie in the file's bytes.
  std::string_view call;                    // the whole note, which the nodes of one call share
  std::vector<std::string_view> arguments;  // the name of each; empty for a number or the like
  std::string_view module;                  // such as "layers.0.self_attn"
};

struct Origins {
  std::vector<Origin> nodes;  // one for each node of the graph
  std::unordered_set<std::string> parameters;
  std::vector<std::string_view> declared;  // the same, in the module's order
  // For each constant that the exporter worked out, the parameters that went into it.
  std::unordered_map<std::string_view, std::vector<std::string_view>> folded_from;
};

// "fc" for "fc_1": both exporters number a name that comes again.
std::string_view without_number(std::string_view name);

// From the bytes of a graph that has been read, for its nodes at `places`.
Origins read_origins(std::string_view graph, std::span<const size_t> places);

}  // namespace stw::onnx
