// Reads the graph of a model, and those inside it.
#pragma once

#include "onnx/node.hpp"
#include "onnx/read/functions.hpp"
#include "onnx/read/tensor_reader.hpp"

namespace stw::onnx {

constexpr int64_t kMaxNodes = 1'000'000;
constexpr int64_t kMaxDepth = 16;

inline bool is_standard_domain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

// Of subgraphs and calls of functions within one another.
void require_depth(int64_t depth);

// Null if Strewn lacks it.
const Operator* find_in_domain(std::string_view domain, std::string_view name, int64_t opset);

struct GraphSettings {
  int64_t opset;
  int64_t index_base;
  bool dry;  // the tensors hold no values, so the nodes cannot be bound
  const Exemptions& exemptions;
  const Functions& functions;
};

// Refuses a graph that is past the limits on nodes and nesting, or that has operators which Strewn
// lacks, and names all of those.
void require_operators(std::string_view graph, const GraphSettings& settings);

// Of a graph that `require_operators` has passed. For each node, `places` gets the place of the
// file's node that it comes from.
Graph read_graph(std::string_view bytes, const GraphSettings& settings, TensorReader& tensors,
                 std::vector<size_t>& places);

}  // namespace stw::onnx
