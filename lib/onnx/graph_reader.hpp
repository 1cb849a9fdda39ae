// Reads the graph of a model, and those inside it.
#pragma once

#include "graph/graph.hpp"
#include "onnx/tensor_reader.hpp"

namespace stw::graph::onnx {

constexpr int64_t kMaxNodes = 1'000'000;
constexpr int64_t kMaxDepth = 16;

inline bool is_standard_domain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

// Null if Strewn lacks it.
const Operator* find_in_domain(std::string_view domain, std::string_view name, int64_t opset);

// Refuses a graph that is past the limits on nodes and nesting, or that has operators which Strewn
// lacks, and names all of those.
void require_operators(std::string_view graph, int64_t opset, const Exemptions& exemptions);

struct GraphSettings {
  int64_t opset;
  int64_t index_base;
  bool dry;  // the tensors hold no values, so the nodes cannot be bound
  const Exemptions& exemptions;
};

// Of a graph that `require_operators` has passed.
Graph read_graph(std::string_view bytes, const GraphSettings& settings, TensorReader& tensors);

}  // namespace stw::graph::onnx
