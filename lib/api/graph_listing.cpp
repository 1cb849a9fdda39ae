// Reading a graph's names, declarations and nodes.

#include "api/graph_handle.hpp"

using stw::api::is_valid;

namespace stw::graph {
namespace {

template <class Item>
const Item* item_at(std::span<const Item> items, int64_t index) {
  return index >= 0 && index < std::ssize(items) ? &items[index] : nullptr;
}

const char* name_at(const stw_graph* graph, std::span<const ValueId> values, int64_t index) {
  const ValueId* value = item_at(values, index);
  if (!value) return nullptr;
  return *value == kAbsent ? "" : graph->graph().values[*value].name.c_str();
}

const Node* node_at(const stw_graph* graph, int64_t node) {
  return is_valid(graph) ? item_at<Node>(graph->graph().nodes, node) : nullptr;
}

const Value* value_named(const stw_graph* graph, const char* name) {
  return is_valid(graph) && name ? graph->find_value(name) : nullptr;
}

const Dim* dim_at(const stw_graph* graph, const char* name, int64_t axis) {
  const Value* value = value_named(graph, name);
  return value && value->shape ? item_at<Dim>(*value->shape, axis) : nullptr;
}

}  // namespace
}  // namespace stw::graph

using stw::graph::dim_at;
using stw::graph::name_at;
using stw::graph::node_at;
using stw::graph::value_named;

int64_t stw_graph_index_base(const stw_graph* graph) {
  return is_valid(graph) ? graph->graph().index_base : 0;
}

int64_t stw_graph_input_count(const stw_graph* graph) {
  return is_valid(graph) ? std::ssize(graph->graph().inputs) : 0;
}

const char* stw_graph_input_name(const stw_graph* graph, int64_t index) {
  return is_valid(graph) ? name_at(graph, graph->graph().inputs, index) : nullptr;
}

int64_t stw_graph_output_count(const stw_graph* graph) {
  return is_valid(graph) ? std::ssize(graph->graph().outputs) : 0;
}

const char* stw_graph_output_name(const stw_graph* graph, int64_t index) {
  return is_valid(graph) ? name_at(graph, graph->graph().outputs, index) : nullptr;
}

int64_t stw_graph_initializer_count(const stw_graph* graph) {
  return is_valid(graph) ? std::ssize(graph->initializers()) : 0;
}

const char* stw_graph_initializer_name(const stw_graph* graph, int64_t index) {
  return is_valid(graph) ? name_at(graph, graph->initializers(), index) : nullptr;
}

stw_dtype stw_graph_dtype(const stw_graph* graph, const char* name) {
  const auto* value = value_named(graph, name);
  return value ? value->dtype : 0;
}

int64_t stw_graph_ndim(const stw_graph* graph, const char* name) {
  const auto* value = value_named(graph, name);
  return value && value->shape ? std::ssize(*value->shape) : -1;
}

int64_t stw_graph_extent(const stw_graph* graph, const char* name, int64_t axis) {
  const auto* dim = dim_at(graph, name, axis);
  return dim ? dim->size : -1;
}

const char* stw_graph_extent_name(const stw_graph* graph, const char* name, int64_t axis) {
  const auto* dim = dim_at(graph, name, axis);
  return dim ? dim->name.c_str() : "";
}

const char* stw_graph_metadata(const stw_graph* graph, const char* key) {
  const std::string* text = is_valid(graph) && key ? graph->metadata().find(key) : nullptr;
  return text ? text->c_str() : nullptr;
}

const char* stw_graph_metadata_key(const stw_graph* graph, int64_t index) {
  return is_valid(graph) ? graph->metadata().name(index) : nullptr;
}

int64_t stw_graph_node_count(const stw_graph* graph) {
  return is_valid(graph) ? std::ssize(graph->graph().nodes) : 0;
}

const char* stw_graph_node_operator(const stw_graph* graph, int64_t node) {
  const auto* found = node_at(graph, node);
  return found ? found->op->name : nullptr;
}

const char* stw_graph_node_name(const stw_graph* graph, int64_t node) {
  const auto* found = node_at(graph, node);
  return found ? found->name.c_str() : nullptr;
}

const char* stw_graph_node_input(const stw_graph* graph, int64_t node, int64_t index) {
  const auto* found = node_at(graph, node);
  return found ? name_at(graph, found->inputs, index) : nullptr;
}

const char* stw_graph_node_output(const stw_graph* graph, int64_t node, int64_t index) {
  const auto* found = node_at(graph, node);
  return found ? name_at(graph, found->outputs, index) : nullptr;
}
