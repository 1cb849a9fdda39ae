// Reading a graph's names, declarations and nodes.

#include "api/graph_handle.hpp"
#include "graph/types.hpp"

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

// The values, with their sizes inferred anew. None if no initializer has been given other sizes.
std::vector<Value> values_if_resized(const stw_graph& model) {
  const std::vector<Initializer> tensors = model.current_initializers();
  const std::span<const ValueId> places = model.initializers();
  bool resized = false;
  for (size_t i = 0; i < places.size(); ++i)
    resized |= is_resized(model.graph().values[places[i]], tensors[i].tensor);
  if (!resized) return {};
  Graph graph = model.graph();
  for (size_t i = 0; i < places.size(); ++i)
    graph.values[places[i]].initializer = tensors[i].tensor;
  declare_sizes(graph);
  return std::move(graph.values);
}

// A size, and its name, which lies in the graph.
std::pair<int64_t, const char*> dim_at(const stw_graph* graph, const char* name, int64_t axis) {
  const Value* value = value_named(graph, name);
  const Dim* dim = value && value->shape ? item_at<Dim>(*value->shape, axis) : nullptr;
  if (!dim) return {-1, ""};
  const auto id = static_cast<ValueId>(value - graph->graph().values.data());
  // Inputs are in rising order, and no initializer changes what they declare.
  if (std::ranges::binary_search(graph->graph().inputs, id)) return {dim->size, dim->name.c_str()};
  try {
    const std::vector<Value> values = values_if_resized(*graph);
    const Dim& now = values.empty() ? *dim : values[id].shape.value()[axis];
    return {now.size, now.name == dim->name ? dim->name.c_str() : ""};
  } catch (const std::exception&) {
    return {-1, ""};  // there is no memory to find out
  }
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
  return dim_at(graph, name, axis).first;
}

const char* stw_graph_extent_name(const stw_graph* graph, const char* name, int64_t axis) {
  return dim_at(graph, name, axis).second;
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
