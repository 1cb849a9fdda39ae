#include "onnx/import/importer.hpp"

#include <numeric>
#include <ranges>

#include "compile/rewrites/rewrites.hpp"
#include "onnx/import/idioms.hpp"

namespace stw::onnx {
namespace {

// Imports the nodes of one of the file's graphs, in order.
class GraphImport {
 public:
  GraphImport(Importer& builder, const Graph& graph, Nesting nesting)
      : builder_(builder),
        source_(graph, nesting),
        around_(builder.label),
        values_(graph.values.size(), kAbsent),
        read_by_strewn_(graph.values.size(), false) {
    // The main graph's values are the builder's first ones.
    if (nesting == Nesting::kMain) std::iota(values_.begin(), values_.end(), 0);
    for (size_t value = 0; value < values_.size(); ++value) {
      const Tensor& tensor = graph.values[value].initializer;
      if (tensor && values_[value] == kAbsent) values_[value] = builder.add_constant(tensor);
    }
    for (const Node& node : graph.nodes) {
      for (const ValueId input : node.inputs) {
        if (input != kAbsent && node.op->domain != Domain::kOnnx) read_by_strewn_[input] = true;
      }
    }
  }

  std::vector<ValueId> run(std::span<const ValueId> inputs) && {
    for (size_t i = 0; i < inputs.size(); ++i) values_[source_.graph.inputs[i]] = inputs[i];
    for (const Node& node : source_.graph.nodes) {
      builder_.label = {node.name, around_.unrecorded || node.unrecorded,
                        around_.serves || node.serves};
      node.op->domain == Domain::kOnnx ? add_onnx(node) : add_strewn(node);
    }
    builder_.label = around_;
    return imported(source_.graph.outputs);
  }

 private:
  std::vector<ValueId> imported(std::vector<ValueId> values) const {
    for (ValueId& value : values) value = value == kAbsent ? kAbsent : values_[value];
    return values;
  }

  void add_strewn(Node node) {
    for (const ValueId output : node.outputs) {
      if (output != kAbsent && values_[output] == kAbsent) values_[output] = builder_.add_value();
    }
    node.inputs = imported(node.inputs);
    node.outputs = imported(node.outputs);
    node.from_one |= source_.graph.index_base == 1;
    node.unrecorded = builder_.label.unrecorded;
    node.serves = builder_.label.serves;
    builder_.add(std::move(node));
  }

  void add_onnx(const Node& node) {
    const OnnxOperator& op = operator_of(node);
    const auto first_new = static_cast<ValueId>(builder_.graph().values.size());
    NodeImport import = {builder_, source_, node, imported(node.inputs),
                         std::vector<ValueId>(node.outputs.size(), kAbsent)};
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const Attribute* given = node.attributes.find(op.inputs[i].name);
      if (!given || !op.inputs[i].may_be_attribute) continue;
      import.inputs.resize(std::max(import.inputs.size(), i + 1), kAbsent);
      import.inputs[i] = builder_.add_constant(tensor_of(*given));
    }
    try {
      import.give(0, op.rule(import));
    } catch (Error& error) {
      if (!error.function && !node.name.empty())
        error.message += join({", in node \"", node.name, "\""});
      if (!error.function) error.function = op.name;
      throw;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (import.is_read(i)) define(node.outputs[i], import.outputs[i], first_new);
    }
  }

  // A rule may give one of its inputs, or a constant, as a result.
  void define(ValueId output, ValueId value, ValueId first_new) {
    if (source_.uses.is_changed(output) && read_by_strewn_[output]) {
      const ValueId original = std::exchange(value, builder_.add_value(builder_.type(value)));
      builder_.add({find_strewn_operator("copy"), {}, {original}, {value}});  // never folded
    } else if (builder_.label.unrecorded && may_have_history(value)) {
      value = builder_.emit("detach", {value});
    }
    if (value >= first_new) builder_.rename(value, source_.graph.values[output].name);
    if (source_.uses.reads(output) > 1) builder_.shared.insert(value);
    values_[output] = value;
  }

  // Of the result of an unrecorded node.
  bool may_have_history(ValueId value) const {
    const Type type = builder_.type(value);
    if ((type.dtype != 0 && !type.is_float()) || builder_.is_frozen(value)) return false;
    const Node* made = builder_.producer(value);
    return !made || (made->op->domain == Domain::kGraphOnly && made->op->view);
  }

  Importer& builder_;
  const SourceGraph source_;
  const Builder::Label around_;
  std::vector<ValueId> values_;  // the builder's, for each of the source's
  std::vector<uint8_t> read_by_strewn_;
};

}  // namespace

void import_graph(Context& context, Graph& graph, std::span<const ValueId> non_constant) {
  const Graph source = {.values = graph.values,
                        .nodes = std::exchange(graph.nodes, {}),
                        .inputs = graph.inputs,
                        .outputs = graph.outputs,
                        .opset = graph.opset};
  // The results of ONNX's nodes leave their names to the values that take their places.
  for (const Node& node : source.nodes) {
    for (const ValueId output : node.outputs) {
      if (output != kAbsent && node.op->domain == Domain::kOnnx) graph.values[output] = {};
    }
  }
  Importer importer(context, graph);
  const Uses uses(source);
  for (ValueId value = 0; value < std::ssize(source.values); ++value) {
    const Tensor& tensor = source.values[value].initializer;
    if (tensor && !tensor.requires_grad() && !tensor.storage().borrowed() &&
        !uses.is_changed(value) && !std::ranges::binary_search(non_constant, value)) {
      importer.freeze(value);
    }
  }
  std::vector<ValueId> outputs = importer.add_graph(source, source.inputs, Nesting::kMain);
  // A node that passes a quantised table on gives its values.
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& table = graph.values[outputs[i]].initializer;
    if (outputs[i] != source.outputs[i] && table && table.is_encoded())
      outputs[i] = importer.emit("dequantize_rows", {outputs[i]});
  }
  std::move(importer).finish(std::move(outputs));
}

std::vector<ValueId> Importer::add_graph(const Graph& source, std::span<const ValueId> inputs,
                                         Nesting nesting) {
  return GraphImport(*this, source, nesting).run(inputs);
}

void Importer::finish(std::vector<ValueId> outputs) && {
  move_nodes_into_graph();
  graph_.outputs = std::move(outputs);
  compile::prune(graph_);
  finish_quantized_matmuls(*this, graph_);
  compile::prune(graph_);
  for (ValueId value = first_new_; value < std::ssize(graph_.values); ++value) {
    Tensor& tensor = graph_.values[value].initializer;
    if (tensor && !stays_on_host(value) && !context.take_up(tensor.stream()))
      tensor = ops::transfer(context, tensor);
  }
}

SourceGraph::SourceGraph(const Graph& graph, Nesting nesting)
    : graph(graph), nesting(nesting), uses(graph), weighs_rows(graph.values.size(), false) {
  for (const Node& node : std::views::reverse(graph.nodes)) {
    const bool passes_on = is(node, "Cast") || is(node, "Dropout") || is(node, "Identity");
    if (is(node, "MatMul") ||
        (passes_on && node.outputs[0] != kAbsent && weighs_rows[node.outputs[0]])) {
      weighs_rows[node.inputs[0]] = uses.reads(node.inputs[0]) == 1;
    }
  }
}

bool NodeImport::is_weight(size_t input) const {
  const ValueId value = (*this)[input];
  return source.nesting == Nesting::kMain && value != kAbsent &&
         value < std::ssize(source.graph.values) && source.graph.values[value].initializer;
}

int64_t NodeImport::integer(std::string_view attribute, int64_t otherwise) const {
  return integer_of(node.attributes, attribute, otherwise);
}

double NodeImport::real(const char* attribute, double otherwise) const {
  const auto* found = find_attribute<double>(node.attributes, attribute);
  return found ? *found : otherwise;
}

int64_t NodeImport::choice(const char* attribute,
                           std::initializer_list<std::string_view> choices) const {
  return choice_of(node.attributes, attribute, choices);
}

bool NodeImport::is_read(size_t output) const {
  return output < node.outputs.size() && node.outputs[output] != kAbsent &&
         source.uses.reads(node.outputs[output]) > 0;
}

void NodeImport::give(size_t output, ValueId value) {
  if (output < outputs.size()) outputs[output] = value;
}

ValueId NodeImport::give_all(ValueId first) {
  std::iota(outputs.begin(), outputs.end(), first);
  return first;
}

}  // namespace stw::onnx
