// Branches, loops, and the sequences that a Loop collects its results in.

#include "onnx/import/idioms.hpp"

namespace stw::onnx {
namespace {

// Takes what inference left open from the file's declaration, for a loop with no turns.
void complete_declaration(Value& value, const Value& declared) {
  if (value.dtype == 0) value.dtype = declared.dtype;
  if (!value.shape) value.shape = declared.shape;
  if (!declared.shape || declared.shape->size() != value.shape->size()) return;
  for (size_t axis = 0; axis < value.shape->size(); ++axis) {
    if ((*value.shape)[axis].size < 0) (*value.shape)[axis] = (*declared.shape)[axis];
  }
}

// A subgraph as a graph of its own. `own` are the types of the inputs that it does not capture.
std::shared_ptr<const Graph> import_subgraph(NodeImport& node, const char* name,
                                             std::span<const Type> own) {
  const Graph& source = subgraph_of(node.node, name);
  auto graph = std::make_shared<Graph>();
  Importer importer(node.builder.context, *graph);
  std::vector<ValueId> inputs;
  for (size_t i = 0; i < source.inputs.size(); ++i) {
    const ValueId outer =
        i < own.size() ? kAbsent : node[node.inputs.size() - source.inputs.size() + i];
    Type type = i < own.size() ? own[i] : node.builder.type(outer);
    // Sizes are named after values of the graph around it.
    for (int64_t axis = 0; axis < type.ndim(); ++axis)
      (*type.shape)[axis] = std::max(type.size(axis), kUnknownSize);
    graph->inputs.push_back(importer.add_value(type));
    const Tensor constant = node.builder.constant(outer);
    inputs.push_back(constant ? importer.add_constant(constant) : graph->inputs.back());
  }
  std::vector<ValueId> outputs = importer.add_graph(source, inputs, Nesting::kSubgraph);
  std::move(importer).finish(std::move(outputs));
  for (size_t i = 0; i < source.outputs.size(); ++i)
    complete_declaration(graph->values[graph->outputs[i]], source.values[source.outputs[i]]);
  return graph;
}

ValueId branch(NodeImport& node) {
  const bool flattened = node.source.nesting == Nesting::kFlattened;
  const auto in_line = [&](const char* name) {
    return node.builder.add_graph(subgraph_of(node.node, name), std::span(node.inputs).subspan(1),
                                  flattened ? Nesting::kFlattened : Nesting::kSubgraph);
  };
  if (const auto condition = node.builder.number(node[0])) {
    node.outputs = in_line(*condition != 0 ? "then_branch" : "else_branch");
    return node.outputs[0];
  }
  if (flattened) {
    const std::vector<ValueId> yes = in_line("then_branch"), no = in_line("else_branch");
    for (size_t i = 0; i < yes.size(); ++i)
      node.give(i, node.emit("where", {node[0], yes[i], no[i]}));
    return node.outputs[0];
  }
  Node choice = {&find_graph_operator("if"), {}, node.inputs};
  choice.inputs[0] = node.builder.on_host(node[0]);
  choice.attributes.set("then", import_subgraph(node, "then_branch", {}));
  choice.attributes.set("else", import_subgraph(node, "else_branch", {}));
  return node.give_all(node.builder.emit(std::move(choice), node.outputs.size()));
}

ValueId loop(NodeImport& node) {
  if (node.source.nesting == Nesting::kFlattened) return flatten_inner_loop(node);
  if (const auto bag = import_embedding_bag(node)) return *bag;
  // A carried value may change its shape from turn to turn.
  std::vector<Type> own(kLoopHead + carried_count(node.node));
  own[0] = {STW_I64, Shape()};
  own[1] = {STW_BOOL, Shape()};
  Node repeat = {&find_graph_operator("loop"), {}, node.inputs};
  for (size_t i = 0; i < kLoopHead; ++i) repeat.inputs[i] = node.builder.on_host(node[i]);
  repeat.attributes.set("body", import_subgraph(node, "body", own));
  repeat.attributes.set("carried", static_cast<int64_t>(carried_count(node.node)));
  repeat.attributes.set("concatenated", grown_sequences(node.node));
  return node.give_all(node.builder.emit(std::move(repeat), node.outputs.size()));
}

// The reader has checked that a sequence only collects one tensor in each turn of a Loop, and is
// then concatenated. The `loop` does both, so inside it a sequence is just its newest tensor.
ValueId empty_sequence(NodeImport& node) { return node.builder.list({}); }
ValueId last_input(NodeImport& node) { return node.inputs.back(); }

constexpr Definition kControlRules[] = {
    {"ConcatFromSequence sequence axis:int! new_axis:int", last_input},
    {"If #cond else_branch:graph! then_branch:graph!", branch, nullptr, -1},
    {"Loop #trip_count? #cond? initial* body:graph!", loop, nullptr, -1},
    {"SequenceEmpty dtype:type", empty_sequence},
    {"SequenceInsert sequence tensor", last_input},
};

}  // namespace

std::span<const Definition> control_rules() { return kControlRules; }

}  // namespace stw::onnx
