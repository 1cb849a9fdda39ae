#include "onnx/read/weights/linear_layers.hpp"

#include <cstring>

#include "onnx/definition.hpp"
#include "onnx/export/calls.hpp"

namespace stw::onnx {
namespace {

bool lacks_bias(const Graph& graph, const Node& node) {
  return is(node, "Gemm") && node.inputs.size() == 2 && graph.values[node.inputs[1]].initializer &&
         graph.values[node.inputs[1]].initializer.ndim() == 2;
}

// Empty if the module has none.
std::string bias_beside(std::string_view weight, const Origins& origins) {
  constexpr std::string_view kWeight = "weight";
  if (!weight.ends_with(kWeight)) return "";
  const std::string bias = join({weight.substr(0, weight.size() - kWeight.size()), "bias"});
  return origins.parameters.contains(bias) ? bias : "";
}

// 2 for "layers.0.norm" and "layers.0.fc".
int64_t shared_depth(std::string_view a, std::string_view b) {
  int64_t depth = 0;
  while (!a.empty() && take_until('.', a) == take_until('.', b)) ++depth;
  return depth;
}

// The weights, in the module's order, that the file has lost together with their biases.
std::vector<std::string_view> lost_weights(const Graph& graph, const Origins& origins) {
  std::unordered_set<std::string_view> found;
  for (const Value& value : graph.values) found.insert(value.name);
  for (const Origin& origin : origins.nodes)
    found.insert(origin.parameters.begin(), origin.parameters.end());
  for (const auto& entry : origins.folded_from)
    found.insert(entry.second.begin(), entry.second.end());
  std::vector<std::string_view> lost;
  for (const std::string_view name : origins.declared) {
    const std::string bias = bias_beside(name, origins);
    if (!bias.empty() && !found.contains(name) && !found.contains(bias)) lost.push_back(name);
  }
  return lost;
}

}  // namespace

void find_linear_layers(const Graph& graph, Origins& origins) {
  if (origins.parameters.empty()) return;
  const std::vector<std::string_view> lost = lost_weights(graph, origins);
  std::vector<int32_t> reads(graph.values.size(), 0);
  std::vector<std::string_view> made_in(graph.values.size()), read_in(graph.values.size());
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    for (const ValueId input : graph.nodes[place].inputs) {
      if (input != kAbsent && reads[input]++ == 0) read_in[input] = origins.nodes[place].module;
    }
    for (const ValueId output : graph.nodes[place].outputs) {
      if (output != kAbsent) made_in[output] = origins.nodes[place].module;
    }
  }
  std::unordered_set<std::string_view> taken;
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    const Node& node = graph.nodes[place];
    Origin& origin = origins.nodes[place];
    if (origin.known || !lacks_bias(graph, node) || node.outputs[0] == kAbsent) continue;
    std::string_view weight = graph.values[node.inputs[1]].name;
    if (!origins.parameters.contains(std::string(weight))) continue;
    // Merged weights: take the one nearest the module of both neighbours, and then an unused one.
    const auto rank = [&](std::string_view name) {
      return std::pair(std::min(shared_depth(name, made_in[node.inputs[0]]),
                                shared_depth(name, read_in[node.outputs[0]])),
                       !taken.contains(name));
    };
    for (const std::string_view other : lost) {
      if (reads[node.inputs[1]] > 1 && rank(other) > rank(weight)) weight = other;
    }
    taken.insert(weight);
    origin.known = origin.linear = true;
    origin.parameters.emplace_back(weight);
    if (std::string bias = bias_beside(weight, origins); !bias.empty())
      origin.parameters.push_back(std::move(bias));
  }
}

void restore_biases(Graph& graph, const Origins& origins) {
  if (origins.parameters.empty()) return;
  std::unordered_map<std::string, ValueId> named;
  for (ValueId value = 0; value < std::ssize(graph.values); ++value)
    named.emplace(graph.values[value].name, value);
  const auto first_new = static_cast<ValueId>(graph.values.size());
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    Node& node = graph.nodes[place];
    const std::vector<std::string>& names = origins.nodes[place].parameters;
    if (!origins.nodes[place].linear || !lacks_bias(graph, node) || names.size() != 2 ||
        !names[1].ends_with("bias")) {
      continue;
    }
    const Tensor weight = graph.values[node.inputs[1]].initializer;
    const int64_t size = weight.shape()[integer_of(node.attributes, "transB", 0) != 0 ? 0 : 1];
    if (weight.size() == 0) continue;
    const auto [entry, is_new] = named.emplace(names[1], static_cast<ValueId>(graph.values.size()));
    if (is_new) {
      const Tensor zeros = Tensor::allocate(nullptr, weight.dtype(), {size});
      std::memset(zeros.data(), 0, zeros.bytes());
      graph.values.push_back({names[1], zeros.dtype(), std::vector<Dim>{{size}}, zeros});
    }
    if (entry->second >= first_new && graph.values[entry->second].initializer.size() == size)
      node.inputs.push_back(entry->second);
  }
}

}  // namespace stw::onnx
