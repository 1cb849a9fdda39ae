#include "onnx/read/weights/detaches.hpp"

#include "onnx/definition.hpp"
#include "onnx/names.hpp"

namespace stw::onnx {
namespace {

bool names_a_detach(std::string_view argument) { return without_number(argument) == "detach"; }

// Whether an input that comes from outside the node's call stands for a detached argument.
bool is_detached(const Graph& graph, const Node& node, const Origin& origin, size_t input) {
  const std::vector<std::string_view>& arguments = origin.arguments;
  if (std::ranges::all_of(arguments,
                          [](auto name) { return name.empty() || names_a_detach(name); }))
    return true;
  if (input >= arguments.size() || !names_a_detach(arguments[input])) return false;
  const ValueId value = node.inputs[input];
  const std::string_view name = graph.values[value].name;
  // The node may take the call's arguments in another order.
  return name == arguments[input] ||
         std::ranges::count(node.inputs, value) > std::ranges::count(arguments, name);
}

}  // namespace

std::vector<std::pair<size_t, Node>> restore_detaches(Graph& graph, const Origins& origins) {
  std::vector<std::pair<size_t, Node>> added;
  std::vector<const Origin*> makers(graph.values.size(), nullptr);
  std::optional<ValueNames> names;
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    Node& node = graph.nodes[place];
    const Origin& origin = origins.nodes[place];
    for (const ValueId output : node.outputs) {
      if (output != kAbsent) makers[output] = &origin;
    }
    node.unrecorded |= origin.detaches && is(node, "Identity");
    if (std::ranges::none_of(origin.arguments, names_a_detach)) continue;
    const Node given = node;
    for (size_t input = 0; input < given.inputs.size(); ++input) {
      const ValueId value = given.inputs[input];
      if (value == kAbsent) continue;
      const Value& source = graph.values[value];
      const Origin* maker = makers[value];
      const bool is_constant = source.initializer && !origins.parameters.contains(source.name);
      if (is_constant || (maker && (maker->detaches || maker->call == origin.call)) ||
          !is_detached(graph, given, origin, input)) {
        continue;
      }
      if (!names) {
        names.emplace();
        for (const Value& each : graph.values) names->claim(each.name);
      }
      node.inputs[input] = static_cast<ValueId>(graph.values.size());
      graph.values.push_back({names->claim("detached")});
      added.emplace_back(
          place, Node{find_operator("Identity"), {}, {value}, {node.inputs[input]}, {}, true});
    }
  }
  return added;
}

}  // namespace stw::onnx
