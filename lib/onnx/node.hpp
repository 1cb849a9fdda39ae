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
// The place of a string attribute among `choices`, of which the first is the default.
int64_t choice_of(const Attributes& attributes, const char* name,
                  std::initializer_list<std::string_view> choices);

// A tensor attribute itself, or a host tensor of a number or a list. Null for any other kind.
Tensor tensor_of(const Attribute& attribute);
// The value of a Constant node.
inline Tensor constant_of(const Attributes& attributes) {
  return tensor_of(attributes.entries()[0].second);
}

inline const Graph& subgraph_of(const Node& node, std::string_view name) {
  return **find_attribute<std::shared_ptr<const Graph>>(node.attributes, name);
}

size_t carried_count(const Node& loop);
// Which of a Loop's carried values are sequences that its body appends a tensor to, in rising
// order.
std::vector<int64_t> grown_sequences(const Node& loop);

inline bool is(const Node& node, std::string_view name) { return node.op->name == name; }

}  // namespace stw::onnx
