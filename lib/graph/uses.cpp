#include "graph/uses.hpp"

#include <ranges>
#include <unordered_map>

namespace stw::graph {

bool is_call_of(const Node& node, std::string_view name) {
  return node.op->domain == Domain::kStrewn && node.op->name == name;
}

bool is_random(const Node& node) {
  for (const auto& entry : node.attributes.entries()) {
    const auto* body = std::get_if<std::shared_ptr<const Graph>>(&entry.second);
    if (body && std::ranges::any_of((*body)->nodes, is_random)) return true;
  }
  return node.op->random;
}

ValueId mutated_value(const Node& node) {
  if (node.op->mutated_input < 0 || node.inputs.empty()) return kAbsent;
  return node.op->mutated_input == kLastInput ? node.inputs.back()
                                              : node.inputs[node.op->mutated_input];
}

std::vector<uint8_t> find_sources(const Graph& graph, ValueId result) {
  std::vector<uint8_t> sources(graph.values.size(), false);
  const auto is_source = [&](ValueId value) { return value != kAbsent && sources[value]; };
  sources[result] = true;
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, is_source)) continue;
    for (const ValueId input : node.inputs) {
      if (input != kAbsent) sources[input] = true;
    }
  }
  return sources;
}

void require_separable(const Graph& graph) {
  const Uses uses(graph);
  std::unordered_map<const Storage*, const Value*> changed;
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    const Value& value = graph.values[id];
    if (!value.initializer || !uses.is_changed(id)) continue;
    const Value* first = changed.try_emplace(&value.initializer.storage(), &value).first->second;
    if (first == &value) continue;
    fail(STW_ERROR_ARGUMENT, "graph", "the initializers \"", first->name, "\" and \"", value.name,
         "\" share memory that the graph changes: make the view inside the capture");
  }
}

Uses::Uses(const Graph& graph) : values_(graph.values.size()) {
  for (int32_t place = 0; place < std::ssize(graph.nodes); ++place) {
    if (graph.nodes[place].op->mutated_input >= 0) changes_.push_back(place);
    for (const ValueId input : graph.nodes[place].inputs) {
      if (input != kAbsent) ++values_[input].reads;
    }
    for (const ValueId output : graph.nodes[place].outputs) {
      if (output != kAbsent) values_[output].producer = place;
    }
  }
  for (const ValueId output : graph.outputs) {
    if (output != kAbsent) ++values_[output].reads;
  }
  find_storages(graph);
  for (ValueId value = 0; value < std::ssize(values_); ++value) {
    values_[value].storage = root(value);
    if (producer(value) < 0) values_[storage(value)].outside = true;
  }
  for (const Node& node : graph.nodes) {
    if (const ValueId value = mutated_value(node); value != kAbsent) {
      values_[storage(value)].changed = true;
    }
  }
}

void Uses::find_storages(const Graph& graph) {
  std::unordered_map<const Storage*, ValueId> initializers;
  for (ValueId value = 0; value < std::ssize(values_); ++value) {
    const Tensor& tensor = graph.values[value].initializer;
    values_[value].storage =
        tensor ? initializers.try_emplace(&tensor.storage(), value).first->second : value;
  }
  for (const Node& node : graph.nodes) {
    if (!node.op->view && node.op->domain != Domain::kOnnx) continue;
    for (const ValueId output : node.outputs) {
      for (const ValueId input : node.inputs) unite(input, output);
    }
  }
}

ValueId Uses::root(ValueId value) {
  while (storage(value) != value) value = values_[value].storage = storage(storage(value));
  return value;
}

void Uses::unite(ValueId a, ValueId b) {
  if (a == kAbsent || b == kAbsent) return;
  const ValueId joined = root(a);
  values_[root(b)].storage = joined;
}

}  // namespace stw::graph
