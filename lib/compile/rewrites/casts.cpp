// A cast that only lookups read is made once for each of them, of the rows that it names.

#include "compile/rewrites/fusion.hpp"
#include "compile/rewrites/rewrites.hpp"
#include "ops/deferred_cast.hpp"
#include "ops/operators.hpp"

namespace stw::compile {
namespace {

Runner bind_cast_rows(const Node& node, int64_t /*opset*/) {
  return [dtype = integer_attribute(node, "dtype")](
             Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    const Tensor table =
        context.take_up(inputs[0].stream()) ? inputs[0] : ops::transfer(context, inputs[0]);
    outputs[0] = ops::cast_rows(context, table, inputs[1], dtype);
  };
}

constexpr Operator kCastRows = {Domain::kFused, "cast_rows", bind_cast_rows};

bool looks_up_rows(const Node& node) {
  if (is_call_of(node, "embedding") || is_call_of(node, "embedding_bag")) return true;
  return is_call_of(node, "take") && integer_attribute(node, "axis") == 0 &&
         integer_attribute(node, "mode") == STW_INDEX_RAISE;
}

}  // namespace

void narrow_casts(Graph& graph) {
  const Uses uses(graph);
  std::vector<int64_t> lookups(graph.values.size());
  for (const Node& node : graph.nodes) {
    if (looks_up_rows(node)) ++lookups[node.inputs[0]];
  }
  const auto cast_behind = [&](const Node& node) -> const Node* {
    if (!looks_up_rows(node)) return nullptr;
    const ValueId table = node.inputs[0];
    if (uses.producer(table) < 0 || uses.reads(table) != lookups[table]) return nullptr;
    const Node& cast = graph.nodes[uses.producer(table)];
    const bool of_weights = is_call_of(cast, "cast") && uses.is_outside(cast.inputs[0]) &&
                            !uses.is_changed(cast.inputs[0]);
    return of_weights ? &cast : nullptr;
  };
  if (std::ranges::none_of(graph.nodes, cast_behind)) return;

  std::vector<Node> nodes;
  for (const Node& node : graph.nodes) {
    const Node* cast = cast_behind(node);
    if (cast) {
      graph.values.push_back(graph.values[node.inputs[0]]);
      Node& rows = nodes.emplace_back(*cast);
      rows.op = &kCastRows;
      rows.inputs.push_back(node.inputs[1]);
      rows.outputs = {static_cast<ValueId>(graph.values.size() - 1)};
      rows.from_one = node.from_one;
    }
    nodes.push_back(node);
    if (cast) nodes.back().inputs[0] = static_cast<ValueId>(graph.values.size() - 1);
  }
  graph.nodes = std::move(nodes);
  prune(graph);
}

}  // namespace stw::compile
