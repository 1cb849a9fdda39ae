#include "onnx/export/standardize.hpp"

#include "graph/types.hpp"
#include "graph/uses.hpp"
#include "onnx/export/form.hpp"

namespace stw::onnx::forms {
namespace {

// The first with every reduction of a scatter.
constexpr int64_t kOwnOpset = 18;
// Before it, axes are attributes and a softmax means something else.
constexpr int64_t kOldestOpsetOfForms = 13;

const Recipe* find_recipe(std::string_view name) {
  for (const auto family : {elementwise_recipes, indexing_recipes, layout_recipes, network_recipes,
                            order_recipes, pooling_recipes}) {
    for (const Recipe& recipe : family()) {
      if (recipe.name == name) return &recipe;
    }
  }
  const bool in_place = name.ends_with("_into") || name.ends_with("_inplace");
  return in_place ? find_recipe(name.substr(0, name.rfind('_'))) : nullptr;
}

// ONNX changes nothing in place. It can give a value a new state, if nothing else could see the
// change: no later run, no caller and no view. This marks the storages of all other changes.
std::vector<uint8_t> find_shared_changes(const Graph& graph, const Uses& uses) {
  std::vector<uint8_t> is_private(graph.values.size(), false);
  std::vector<uint8_t> shared(graph.values.size(), false);
  for (const Node& node : graph.nodes) {
    const bool may_alias = node.op->view || node.op->domain == Domain::kOnnx;
    for (const ValueId value : may_alias ? node.inputs : node.outputs) {
      if (value != kAbsent) is_private[value] = !may_alias;
    }
    const ValueId changed = mutated_value(node);
    if (changed != kAbsent && !is_private[changed]) shared[uses.storage(changed)] = true;
  }
  return shared;
}

// After a table has been given other sizes, what was declared of the results may be wrong.
void redeclare_sizes(Graph& graph) {
  const auto has_changed = [](const Value& value) {
    return value.initializer && is_resized(value, value.initializer);
  };
  if (std::ranges::none_of(graph.values, has_changed)) return;
  for (const Node& node : graph.nodes) {
    for (const ValueId output : node.outputs) {
      if (output == kAbsent || node.op->domain != Domain::kOnnx) continue;
      if (auto& shape = graph.values[output].shape) {
        for (Dim& dim : *shape) dim.size = -1;
      }
    }
  }
  declare_sizes(graph);
}

class Standardizer {
 public:
  explicit Standardizer(const Graph& given)
      : given_(given), uses_(given), shared_changes_(find_shared_changes(given, uses_)) {
    draft_.graph = given;
    redeclare_sizes(draft_.graph);
    draft_.graph.nodes.clear();
    const auto is_onnx = [](const Node& node) { return node.op->domain == Domain::kOnnx; };
    if (std::ranges::none_of(given.nodes, is_onnx)) draft_.graph.opset = kOwnOpset;
    for (Value& value : draft_.graph.values) {
      draft_.latest.push_back(static_cast<ValueId>(draft_.latest.size()));
      draft_.packings.push_back(value.initializer ? value.initializer.encoding() : Encoding());
      value.name = draft_.names.claim(value.name);
      if (!value.initializer) continue;
      // Forms see the type of a quantised table's values, until `run` declares its bytes.
      value.dtype = value.initializer.dtype();
      value.shape.emplace(value.initializer.ndim());
    }
  }

  Standardized run() && {
    std::vector<Node>& nodes = draft_.graph.nodes;
    std::vector<Span> spans;
    for (const Node& node : given_.nodes) {
      const int64_t first = std::ssize(nodes);
      int64_t own = first;
      try {
        if (node.op->domain == Domain::kOnnx) {
          own = add_onnx(node);
        } else {
          add_strewn(node);
        }
      } catch (const NoStandardForm&) {
        nodes.resize(first);
        add_unchanged(node);
      }
      spans.push_back({std::ssize(nodes) - first, own - first});
      note_packing(node);
    }
    for (size_t value = 0; value < draft_.packings.size(); ++value) {
      if (draft_.packings[value].bits != 0) draft_.graph.values[value].dtype = STW_U8;
    }
    // A value that was changed in place leaves its name to its last state.
    for (ValueId value = 0; value < std::ssize(draft_.latest); ++value)
      std::swap(draft_.graph.values[value].name, draft_.graph.values[draft_.latest[value]].name);
    for (ValueId& output : draft_.graph.outputs) output = draft_.latest[output];
    return {std::move(draft_.graph), std::move(spans)};
  }

 private:
  Node& add_unchanged(const Node& node) {
    Node& added = draft_.graph.nodes.emplace_back(node);
    for (ValueId& input : added.inputs) input = input == kAbsent ? kAbsent : draft_.latest[input];
    return added;
  }

  void add_strewn(const Node& node) {
    const auto is_shared = [&](ValueId value) {
      return value != kAbsent && shared_changes_[uses_.storage(value)];
    };
    const Recipe* recipe = find_recipe(node.op->name);
    if (!recipe || std::ranges::any_of(node.inputs, is_shared) ||
        std::ranges::any_of(node.outputs, is_shared)) {
      throw NoStandardForm();
    }
    Form form(draft_, node);
    form.require_opset(kOldestOpsetOfForms);
    form.give(0, recipe->write(form, recipe->op));
  }

  // To other runtimes a quantised table is bytes. A Gather decodes the rows that it picks, and any
  // other node the whole table. Gives the node's own place.
  int64_t add_onnx(const Node& node) {
    Form form(draft_, node);
    Node copy = std::move(add_unchanged(node));
    draft_.graph.nodes.pop_back();
    const bool picks_rows =
        node.op->name == std::string_view("Gather") && form.integer("axis") == 0;
    Encoding picked;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Encoding packing = node.inputs[i] == kAbsent ? picked : draft_.packings[node.inputs[i]];
      if (packing.bits == 0 || node.inputs[i] == kAbsent) continue;
      if (form.opset() < kOldestOpsetOfForms) {
        fail(STW_ERROR_ARGUMENT, "graph", "a quantised table needs opset ", kOldestOpsetOfForms,
             " to be saved, and the graph has ", form.opset(),
             ": export the model with a later one");
      }
      if (picks_rows) {
        picked = packing;
        copy.outputs[0] = draft_.add_value({}, "bytes");
      } else {
        copy.inputs[i] = decode_rows({&form, copy.inputs[i]}, packing).value;
      }
    }
    const int64_t own = std::ssize(draft_.graph.nodes);
    const ValueId output = draft_.graph.nodes.emplace_back(std::move(copy)).outputs[0];
    if (picked.bits != 0) form.give(0, decode_rows({&form, output}, picked));
    return own;
  }

  void note_packing(const Node& node) {
    if (node.outputs.empty() || node.outputs[0] == kAbsent) return;
    stw_dtype& dtype = draft_.graph.values[node.outputs[0]].dtype;
    if (dtype != STW_U8) return;
    Encoding& packing = draft_.packings[node.outputs[0]];
    if (is_call_of(node, "as_quantized")) {
      const Form form(draft_, node);
      packing = {form.integer("bits"), form.integer("width")};
    } else if (is_call_of(node, "copy") || is_call_of(node, "detach") ||
               is_call_of(node, "transfer") || is_call_of(node, "slice")) {
      packing = draft_.packings[node.inputs[0]];
    }
    if (packing.bits != 0) dtype = STW_F32;
  }

  const Graph& given_;
  Uses uses_;
  std::vector<uint8_t> shared_changes_;
  Draft draft_;
};

}  // namespace

Standardized standardize(const Graph& given) { return Standardizer(given).run(); }

}  // namespace stw::onnx::forms
