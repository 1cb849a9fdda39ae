#include "compile/rewrites/rewrites.hpp"

#include "compile/rewrites/fusion.hpp"
#include "graph/dim_check.hpp"

namespace stw::compile {
namespace {

// A constant is held for as long as its plan, so it may not be much larger than what it came from.
constexpr int64_t kMaxGrowthBytes = 16 << 20;

// Gives the node's outputs their initializers, if it can. One that fails is left to fail each run.
// `Model::plan` has reported any earlier fault.
bool fold(Context& context, Graph& graph, const Node& node) {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs(node.outputs.size());
  int64_t growth = 0;
  for (const ValueId input : node.inputs) {
    const Tensor& tensor =
        inputs.emplace_back(input == kAbsent ? Tensor() : graph.values[input].initializer);
    if (tensor && !context.take_up(tensor.stream())) return false;
    growth -= tensor ? tensor.bytes() : 0;
  }
  Context own = context;
  own.recording = false;
  own.index_base = node.from_one ? 1 : 0;
  try {
    node.op->bind(node, graph.opset)(own, inputs, outputs);
    own.synchronize();
  } catch (const Error&) {
    return false;
  }
  for (const Tensor& output : outputs) growth += output ? output.bytes() : 0;
  if (growth > kMaxGrowthBytes) return false;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i] != kAbsent) graph.values[node.outputs[i]].initializer = outputs[i];
  }
  return true;
}

void erase_dropped(Graph& graph) {
  std::erase_if(graph.nodes, [](const Node& node) { return node.op == nullptr; });
}

void import_file_nodes(Context& context, Graph& graph, std::span<const ValueId> non_constant) {
  const auto found = std::ranges::find(graph.nodes, Domain::kOnnx,
                                       [](const Node& node) { return node.op->domain; });
  if (found != graph.nodes.end())
    static_cast<const FileOperator*>(found->op)->import(context, graph, non_constant);
}

}  // namespace

void prune(Graph& graph) {
  std::vector<uint8_t> needed(graph.values.size(), false);
  const auto is_needed = [&](ValueId value) { return value != kAbsent && needed[value]; };
  const auto need = [&](const std::vector<ValueId>& values) {
    for (const ValueId value : values) {
      if (value != kAbsent) needed[value] = true;
    }
  };
  need(graph.outputs);
  for (size_t left = graph.nodes.size(); left > 0; --left) {
    Node& node = graph.nodes[left - 1];
    if (std::ranges::any_of(node.outputs, is_needed) || node.op->mutated_input >= 0 ||
        is_random(node) || node.op == &dim_check()) {
      need(node.inputs);
    } else {
      node.op = nullptr;
    }
  }
  erase_dropped(graph);
  for (ValueId value = 0; value < std::ssize(needed); ++value) {
    if (!needed[value]) graph.values[value].initializer = {};
  }
}

bool is_constant(const Graph& graph, const Uses& uses, std::span<const ValueId> non_constant,
                 ValueId value) {
  const Tensor& tensor = graph.values[value].initializer;
  return tensor && !tensor.requires_grad() && !uses.is_changed(value) &&
         !tensor.storage().borrowed() && !std::ranges::binary_search(non_constant, value);
}

void fold_constants(Context& context, Graph& graph, std::span<const ValueId> non_constant) {
  const Uses uses(graph);
  const auto is_unchanged = [&](ValueId value) {
    return value == kAbsent || !uses.is_changed(value);
  };
  const auto is_known = [&](ValueId value) {
    return value == kAbsent || is_constant(graph, uses, non_constant, value);
  };
  for (Node& node : graph.nodes) {
    if (std::ranges::all_of(node.inputs, is_known) && !is_random(node) &&
        std::ranges::all_of(node.outputs, is_unchanged) && fold(context, graph, node)) {
      node.op = nullptr;
    }
  }
  erase_dropped(graph);
}

// From the last node back, so that a pattern is met at its end, and found whole.
void fuse(Graph& graph) {
  // Patterns rely on the checks of inputs and attributes that binding makes.
  for (const Node& node : graph.nodes) {
    if (node.op->domain == Domain::kStrewn) node.op->bind(node, graph.opset);
  }
  narrow_casts(graph);
  const Uses uses(graph);
  for (auto place = static_cast<int32_t>(graph.nodes.size()) - 1; place >= 0; --place) {
    const Node& node = graph.nodes[place];
    if (!node.op) continue;
    if (Pattern pattern(graph, uses, place); fuse_search(pattern)) continue;
    if (node.outputs.empty() || node.outputs[0] == kAbsent || uses.is_changed(node.outputs[0])) {
      continue;
    }
    for (const auto attempt :
         {fuse_bag, fuse_bags_side_by_side, fuse_linear, fuse_inverse_order, fuse_row_scatter}) {
      if (Pattern pattern(graph, uses, place); attempt(pattern)) break;
    }
  }
  erase_dropped(graph);
}

Graph rewrite(Context& context, Graph graph, std::span<const ValueId> non_constant) {
  // Nodes that come from ONNX's count from 0 in any graph.
  for (Node& node : graph.nodes)
    node.from_one = graph.index_base == 1 && node.op->domain != Domain::kOnnx;
  graph.index_base = 0;
  prune(graph);
  const auto first_imported = static_cast<ValueId>(graph.values.size());
  import_file_nodes(context, graph, non_constant);
  std::vector<ValueId> varying = graph.inputs;
  varying.insert(varying.end(), non_constant.begin(), non_constant.end());
  std::ranges::sort(varying);
  fold_constants(context, graph, varying);
  prune(graph);
  fuse(graph);
  pack_weights(context, graph, first_imported, varying);
  return graph;
}

}  // namespace stw::compile
