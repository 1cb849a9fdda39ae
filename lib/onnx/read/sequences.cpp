#include "onnx/read/sequences.hpp"

#include "onnx/message.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

enum class Holds : uint8_t { kTensor, kEmptySequence, kCarriedSequence, kGrownSequence, kResults };

void require_supported(bool supported) {
  if (supported) return;
  refuse("it uses a sequence for more than to collect a Loop's results and concatenate them along ",
         "axis 0, and Strewn has only tensors");
}

// `sequences` marks the carried values of a Loop's body that are sequences.
void check_scope(const Graph& graph, std::span<const uint8_t> sequences) {
  std::vector<Holds> holds(graph.values.size(), Holds::kTensor);
  const auto held_by = [&](ValueId value) {
    return value == kAbsent ? Holds::kTensor : holds[value];
  };
  const auto mark = [&](const Node& node, size_t output, Holds what) {
    require_supported(output < node.outputs.size());
    if (node.outputs[output] != kAbsent) holds[node.outputs[output]] = what;
  };
  for (size_t i = 0; i < sequences.size(); ++i) {
    if (sequences[i]) holds[graph.inputs[kLoopHead + i]] = Holds::kCarriedSequence;
  }
  for (const Node& node : graph.nodes) {
    std::vector<Holds> expected(node.inputs.size(), Holds::kTensor);
    std::vector<uint8_t> carried;
    if (is(node, "SequenceEmpty")) {
      mark(node, 0, Holds::kEmptySequence);
    } else if (is(node, "SequenceInsert")) {
      expected[0] = Holds::kCarriedSequence;
      mark(node, 0, Holds::kGrownSequence);
    } else if (is(node, "ConcatFromSequence")) {
      expected[0] = Holds::kResults;
      require_supported(integer_of(node.attributes, "axis", 0) == 0 &&
                        integer_of(node.attributes, "new_axis", 0) == 0);
    } else if (is(node, "Loop")) {
      carried.resize(carried_count(node), false);
      for (const int64_t i : grown_sequences(node)) {
        carried[i] = true;
        expected[kLoopHead + i] = Holds::kEmptySequence;
        mark(node, i, Holds::kResults);
      }
    }
    require_supported(std::ranges::equal(node.inputs, expected, {}, held_by));
    for (const auto& entry : node.attributes.entries()) {
      if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&entry.second))
        check_scope(**body, carried);
    }
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const bool is_sequence = i >= 1 && i - 1 < sequences.size() && sequences[i - 1];
    require_supported(is_sequence || held_by(graph.outputs[i]) == Holds::kTensor);
  }
}

}  // namespace

void check_sequences(const Graph& graph) { check_scope(graph, {}); }

}  // namespace stw::onnx
