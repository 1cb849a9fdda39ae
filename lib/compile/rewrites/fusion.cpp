#include "compile/rewrites/fusion.hpp"

#include <unordered_map>

#include "graph/program.hpp"

namespace stw::compile {
namespace {

constexpr char kReplaced[] = "replaced";

const Graph& replaced_graph(const Node& fused) {
  return *std::get<std::shared_ptr<const Graph>>(*fused.attributes.find(kReplaced));
}

}  // namespace

std::span<const Node> replaced_calls(const Node& fused) { return replaced_graph(fused).nodes; }

Runner bind_shortcut(const Node& fused, Shortcut shortcut, size_t tables) {
  return bind_shortcut_to_several(
      fused,
      [shortcut = std::move(shortcut)](Context& context, std::span<const Tensor> inputs,
                                       std::span<Tensor> outputs) {
        outputs[0] = shortcut(context, inputs);
        return static_cast<bool>(outputs[0]);
      },
      tables);
}

Runner bind_shortcut_to_several(const Node& fused, SeveralShortcut shortcut, size_t tables) {
  return [shortcut = std::move(shortcut), tables,
          calls = std::make_shared<const Program>(replaced_graph(fused))](
             Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    bool suits = true;
    for (size_t i = 0; i < inputs.size(); ++i) {
      suits &= !inputs[i] ||
               (context.take_up(inputs[i].stream()) && (i < tables || !inputs[i].is_encoded()));
    }
    context.function = calls->steps()[0].function;  // for a device's late fault
    try {
      if (suits && shortcut(context, inputs, outputs)) return;
    } catch (const Error&) {
      if (context.device()) throw;  // it may be an earlier call's, which is reported only once
    }
    calls->run(context, inputs, outputs);
  };
}

int64_t integer_attribute(const Node& node, std::string_view name, int64_t otherwise) {
  const auto* value = std::get_if<int64_t>(node.attributes.find(name));
  return value ? *value : otherwise;
}

double real_attribute(const Node& node, std::string_view name) {
  const auto* value = std::get_if<double>(node.attributes.find(name));
  return value ? *value : static_cast<double>(integer_attribute(node, name));
}

ValueId input_of(const Node& node, size_t place) {
  return place < node.inputs.size() ? node.inputs[place] : kAbsent;
}

Pattern::Pattern(Graph& graph, const Uses& uses, int32_t last)
    : graph_(graph), uses_(uses), places_{last} {}

const Node* Pattern::producer(ValueId value) const {
  return value == kAbsent || uses_.producer(value) < 0 ? nullptr
                                                       : &graph_.nodes[uses_.producer(value)];
}

int64_t Pattern::ndim(ValueId value) const {
  if (value == kAbsent) return -1;
  const Value& known = graph_.values[value];
  if (known.initializer) return known.initializer.ndim();
  return known.shape ? std::ssize(*known.shape) : -1;
}

const Node* Pattern::absorb(ValueId value, std::initializer_list<std::string_view> names) {
  const Node* node = producer(value);
  const auto calls = [&](std::string_view name) { return is_call_of(*node, name); };
  if (!node || uses_.reads(value) != 1 || std::ranges::none_of(names, calls) ||
      node->unrecorded != last().unrecorded || node->from_one != last().from_one) {
    return nullptr;
  }
  if (uses_.has_change_among(uses_.producer(value), places_[0])) return nullptr;
  places_.push_back(uses_.producer(value));
  return node;
}

Node& Pattern::fuse(const Operator& op, std::vector<ValueId> operands, size_t outputs) {
  Node& fused = graph_.nodes[places_[0]];
  auto replaced = std::make_shared<Graph>();
  std::vector<ValueId> outer = operands;  // what each of its values stands for
  std::unordered_map<ValueId, ValueId> inner = {{kAbsent, kAbsent}};
  for (const ValueId operand : operands) {
    const auto input = static_cast<ValueId>(replaced->inputs.size());
    replaced->inputs.push_back(input);
    inner.emplace(operand, input);
  }
  std::ranges::sort(places_);
  for (const int32_t place : places_) {
    Node& node = replaced->nodes.emplace_back(graph_.nodes[place]);
    graph_.nodes[place].op = nullptr;
    node.outputs.resize(place == places_.back() ? outputs : 1, kAbsent);
    for (const ValueId output : node.outputs) {
      inner.emplace(output, static_cast<ValueId>(outer.size()));
      outer.push_back(output);
    }
    for (std::vector<ValueId>* values : {&node.inputs, &node.outputs}) {
      for (ValueId& value : *values) value = inner.at(value);
    }
  }
  replaced->outputs = replaced->nodes.back().outputs;
  std::erase(replaced->outputs, kAbsent);
  replaced->values.resize(outer.size());
  for (size_t i = 0; i < outer.size(); ++i) {
    if (outer[i] != kAbsent) replaced->values[i].name = graph_.values[outer[i]].name;
  }
  fused.op = &op;
  fused.inputs = std::move(operands);
  fused.outputs.resize(outputs, kAbsent);
  std::erase(fused.outputs, kAbsent);
  fused.attributes = {};
  fused.attributes.set(kReplaced, std::move(replaced));
  return fused;
}

}  // namespace stw::compile
