#include "graph/program.hpp"

#include "graph/uses.hpp"

namespace stw::graph {

Program::Program(const Graph& graph) {
  const Uses uses(graph);
  std::vector<Slot> slots(graph.values.size(), 0);
  const auto add_source = [&](ValueId value, const Tensor& initializer) {
    sources_.push_back({initializer, false, uses.is_changed(value), graph.values[value].name});
    slots[value] = static_cast<Slot>(sources_.size());
  };
  for (const ValueId input : graph.inputs) add_source(input, {});
  for (ValueId value = 0; value < std::ssize(slots); ++value) {
    const Tensor& initializer = graph.values[value].initializer;
    if (initializer && slots[value] == 0 && uses.reads(value) > 0) add_source(value, initializer);
  }
  const auto slot_of = [&](ValueId value) -> Slot {
    if (value != kAbsent && slots[value] == 0) {
      fail(STW_ERROR_FORMAT, "", "\"", graph.values[value].name, "\" is read before it is made");
    }
    return value == kAbsent ? 0 : slots[value];
  };

  Slot next = first_result_ = static_cast<Slot>(sources_.size()) + 1;
  steps_.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    Step& step = steps_.emplace_back();
    step.runner = node.op->bind(node, graph.opset);
    step.function = node.op->name;
    step.name = node.name;
    step.unrecorded = node.unrecorded;
    step.serves = node.serves || node.unrecorded;
    step.from_one = node.from_one || (graph.index_base == 1 && node.op->domain != Domain::kOnnx);
    for (const ValueId input : node.inputs) {
      const Slot slot = step.operands.emplace_back(slot_of(input));
      // A graph-only operator may read its operand on the host, and otherwise uploads it itself.
      if (slot > 0 && slot < first_result_ && !is_call_of(node, "transfer") &&
          node.op->domain != Domain::kGraphOnly) {
        sources_[slot - 1].on_device = true;
      }
    }
    step.results = next;
    step.result_count = static_cast<int32_t>(node.outputs.size());
    for (const ValueId output : node.outputs) {
      if (output != kAbsent) slots[output] = next;
      ++next;
    }
  }
  first_argument_ = next;
  for (Step& step : steps_) {
    step.arguments = std::exchange(next, next + static_cast<Slot>(step.operands.size()));
  }
  slot_count_ = next;
  for (const ValueId output : graph.outputs) outputs_.push_back(slot_of(output));
  plan_releases();
}

void Program::plan_releases() {
  std::vector<uint8_t> needed(first_argument_, false);
  for (const Slot output : outputs_) needed[output] = true;
  for (size_t left = steps_.size(); left > 0; --left) {
    Step& step = steps_[left - 1];
    const auto note_use = [&](Slot slot) {
      if (slot >= first_result_ && !std::exchange(needed[slot], true)) {
        step.last_uses.push_back(slot);
      }
    };
    for (Slot result = 0; result < step.result_count; ++result) note_use(step.results + result);
    for (const Slot operand : step.operands) note_use(operand);
  }
}

}  // namespace stw::graph
