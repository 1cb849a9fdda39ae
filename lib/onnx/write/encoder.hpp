// The protobuf messages of a model, as bytes. Large tensors are left to the caller, who places
// them.
#pragma once

#include <string>

#include "onnx/node.hpp"

namespace stw::onnx {

// Those that a graph's nodes use, besides ONNX's own.
struct Domains {
  bool strewn = false;
  bool microsoft = false;
};

// A graph's fields but for its initializers.
struct EncodedNodes {
  std::string bytes;
  Domains domains;
};
EncodedNodes encode_nodes(const Graph& graph);

// Each of these two ends with the length of a field, whose contents the caller appends. It is
// padded so that they start on a multiple of `alignment`.

// All of a model, up to a graph of `graph_bytes`.
std::string encode_model_head(const Graph& graph, Domains domains, int64_t graph_bytes,
                              int64_t alignment);
// An initializer, as a field of a graph that has `offset` bytes so far, up to its elements.
std::string encode_initializer_head(const Graph& graph, const Value& value, int64_t offset,
                                    int64_t alignment);

// That field for an initializer that lies in another file.
std::string encode_external_initializer(const Graph& graph, const Value& value,
                                        const std::string& location, int64_t offset);

}  // namespace stw::onnx
