#include "onnx/export/extras.hpp"

#include <map>
#include <unordered_map>

#include "autograd/node.hpp"
#include "io/format_version.hpp"
#include "onnx/export/calls.hpp"
#include "onnx/message.hpp"
#include "onnx/read/weights/choices.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

constexpr std::string_view kCallsKey = "strewn.calls";
// Holds names, as words with a space after each.
constexpr std::string_view kTrainableKey = "strewn.trainable";
// Of initializers. It is followed by the map's name, a dot, and the name of one of its tensors.
constexpr std::string_view kKeyMapPrefix = "strewn.keys.";

void require_free_of_prefix(const Graph& graph) {
  for (const Value& value : graph.values) {
    if (!value.name.starts_with(kKeyMapPrefix)) continue;
    fail(STW_ERROR_ARGUMENT, "graph", "the name \"", value.name, "\" starts with \"", kKeyMapPrefix,
         "\", which is reserved");
  }
}

void take_key_maps(Graph& graph) {
  // Sorted first, since a dictionary is quick to fill only in order.
  std::map<std::string_view, std::map<std::string_view, ValueId>> maps;
  for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
    std::string_view name = graph.values[value].name;
    if (!graph.values[value].initializer || !name.starts_with(kKeyMapPrefix)) continue;
    name.remove_prefix(kKeyMapPrefix.size());
    const size_t dot = name.rfind('.');
    if (dot != std::string_view::npos) maps[name.substr(0, dot)][name.substr(dot + 1)] = value;
  }
  for (const auto& [name, parts] : maps) {
    io::Dictionary<Tensor> tensors;
    for (const auto& [part, value] : parts) tensors.set(part, graph.values[value].initializer);
    graph.key_maps.set(name, keys::KeptMap(std::move(tensors)));
  }
}

void mark_trainable(Graph& graph, std::string_view words) {
  std::unordered_map<std::string, ValueId> initializers;
  for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
    if (graph.values[value].initializer)
      initializers.emplace(as_word(graph.values[value].name), value);
  }
  while (!words.empty()) {
    // Another program may have folded it away.
    const auto found = initializers.find(std::string(take_until(' ', words)));
    if (found == initializers.end()) continue;
    const Tensor& tensor = graph.values[found->second].initializer;
    autograd::set_requires_grad(tensor, is_floating(tensor.stored().dtype()));
  }
}

// Those of the standard forms, and of the key maps.
void drop_unused_values(Graph& graph) {
  std::vector<std::vector<ValueId>*> lists = {&graph.inputs, &graph.outputs};
  for (Node& node : graph.nodes) {
    lists.push_back(&node.inputs);
    lists.push_back(&node.outputs);
  }
  std::vector<ValueId> places(graph.values.size(), kAbsent);
  for (const auto* list : lists) {
    for (const ValueId value : *list) {
      if (value != kAbsent) places[value] = value;
    }
  }
  std::vector<Value> kept;
  for (size_t i = 0; i < places.size(); ++i) {
    Value& value = graph.values[i];
    const bool is_weight = value.initializer && !value.name.starts_with(kKeyMapPrefix);
    if (places[i] == kAbsent && !is_weight) continue;
    places[i] = static_cast<ValueId>(kept.size());
    kept.push_back(std::move(value));
  }
  graph.values = std::move(kept);
  for (auto* list : lists) {
    for (ValueId& value : *list) value = value == kAbsent ? kAbsent : places[value];
  }
}

// Another runtime would trust the declaration, and drop the node that checks it.
void undeclare_checked_dims(Graph& graph) {
  for (const Node& node : graph.nodes) {
    for (const ValueId output : node.outputs) {
      if (output == kAbsent || !graph.values[output].shape) continue;
      std::ranges::replace_if(*graph.values[output].shape, &Dim::read, Dim());
    }
  }
}

}  // namespace

Graph as_stored(Context& context, const Graph& given) {
  if (given.outputs.empty())
    fail(STW_ERROR_ARGUMENT, "graph", "graph has no outputs, and an ONNX model needs one");
  require_free_of_prefix(given);
  forms::Standardized file = forms::standardize(given);
  Graph& graph = file.graph;
  store_lookup_choices(graph);
  undeclare_checked_dims(graph);
  if (const std::string calls = list_calls(given, file); !calls.empty())
    graph.metadata.set(kCallsKey, calls);
  graph.metadata.set(io::kFormatKey, io::kFormatVersion);
  if (graph.index_base == 1) graph.metadata.set(kIndexBaseKey, "1");
  std::string trainable;
  std::map<std::string, std::string> packings;  // a dictionary is quick to fill only in order
  for (Value& value : graph.values) {
    if (!value.initializer) continue;
    if (value.initializer.requires_grad()) trainable += as_word(value.name) + ' ';
    if (const auto [bits, width] = value.initializer.encoding(); bits != 0)
      packings[join({kQuantizedPrefix, value.name})] = join({bits, " ", width});
    value.initializer = Tensor(value.initializer.stored());
  }
  for (const auto& [key, packing] : packings) graph.metadata.set(key, packing);
  if (!trainable.empty()) graph.metadata.set(kTrainableKey, trainable);
  for (const auto& [name, map] : graph.key_maps.entries()) {
    const io::Dictionary<Tensor> tensors = map.stored(context, name);
    for (const auto& [part, tensor] : tensors.entries())
      graph.values.push_back({join({kKeyMapPrefix, name, ".", part}), tensor.dtype(), {}, tensor});
  }
  return std::move(graph);
}

Graph from_stored(Graph stored) {
  const auto metadata = std::exchange(stored.metadata, {});
  for (const auto& [key, text] : metadata.entries()) {
    if (key != kCallsKey && key != kTrainableKey) stored.metadata.set(key, text);
  }
  if (const std::string* calls = metadata.find(kCallsKey);
      calls && !restore_calls(stored, *calls)) {
    // The standard nodes run, and they decode a quantised table themselves.
    for (Value& value : stored.values) {
      if (value.initializer) value.initializer = Tensor(value.initializer.stored());
    }
  }
  if (const std::string* words = metadata.find(kTrainableKey)) mark_trainable(stored, *words);
  take_key_maps(stored);
  drop_unused_values(stored);
  return stored;
}

}  // namespace stw::onnx
