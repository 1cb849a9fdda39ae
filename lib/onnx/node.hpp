// Helpers for reading the nodes of a graph that holds ONNX's operators.
#pragma once

#include "graph/graph.hpp"

namespace stw::onnx {

using namespace graph;

using Attributes = io::Dictionary<Attribute>;

// Null if there is none of that name and type.
template <class T>
const T* find_attribute(const Attributes& attributes, std::string_view name) {
  return std::get_if<T>(attributes.find(name));
}
int64_t integer_of(const Attributes& attributes, std::string_view name, int64_t otherwise);

// A tensor attribute itself, or a host tensor of a number or a list. Null for any other kind.
Tensor tensor_of(const Attribute& attribute);
// The value of a Constant node.
inline Tensor constant_of(const Attributes& attributes) {
  return tensor_of(attributes.entries()[0].second);
}

inline const Graph& subgraph_of(const Node& node, std::string_view name) {
  return **find_attribute<std::shared_ptr<const Graph>>(node.attributes, name);
}

// Whether a Loop's body appends a tensor to its carried value number `carried`, which is a
// sequence.
bool appends_to_sequence(const Graph& body, size_t carried);

inline bool is(const Node& node, std::string_view name) { return node.op->name == name; }

}  // namespace stw::onnx
