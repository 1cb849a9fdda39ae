#include "onnx/lowering/lowering.hpp"

#include "graph/uses.hpp"
#include "onnx/lowering/lower.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

// Larger constants are left to the rewrite that folds them on the device.
constexpr int64_t kMaxConstantElements = 1024;

bool is_small(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t dim : shape) {
    if (dim < 0 || dim > kMaxConstantElements) return false;
    count *= dim;
    if (count > kMaxConstantElements) return false;
  }
  return true;
}

void learn(Facts& facts, const Tensor& tensor, bool is_constant) {
  facts.dtype = tensor.dtype();
  facts.shape = tensor.shape();
  facts.frozen = is_constant;
  const bool constant =
      is_constant && !tensor.is_encoded() && !facts.changed && is_small(tensor.shape());
  facts.constant = constant ? tensor : Tensor();
}

Node constant_node(ValueId output, const Tensor& value) {
  Node node{find_operator("Constant")};
  node.outputs.push_back(output);
  node.attributes.set("value", value);
  return node;
}

}  // namespace

bool is_among(const Node& node, std::string_view names) {
  while (!names.empty()) {
    if (is(node, take_word(names))) return true;
  }
  return false;
}

int64_t Facts::dim(int64_t axis) const {
  return shape && axis >= -ndim() && axis < ndim() ? (*shape)[axis < 0 ? axis + ndim() : axis] : -1;
}

Lowering::Lowering(Graph& graph, std::span<const ValueId> non_constant)
    : graph_(graph), facts_(graph.values.size() + 1), dims_(graph.values.size(), kAbsent) {
  const Uses uses(graph);
  for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
    Facts& facts = (*this)[value];
    facts.reads = uses.reads(value);
    facts.changed = uses.is_changed(value);
    if (const Tensor& tensor = graph.values[value].initializer) {
      learn(facts, tensor,
            !tensor.requires_grad() && !tensor.storage().borrowed() &&
                !std::ranges::binary_search(non_constant, value));
    }
  }
  for (const ValueId output : graph.outputs) (*this)[output].output = true;
}

void Lowering::run() {
  find_attention(*this);
  for (Node& node : graph_.nodes) {
    for (ValueId& input : node.inputs) {
      if ((*this)[input].same_as != kAbsent) input = (*this)[input].same_as;
    }
    name_ = node.name;
    unrecorded_ = node.unrecorded;
    serves_ = node.serves;
    if (node.op->domain == Domain::kOnnx) {
      lower_onnx(std::move(node));
    } else {
      add(std::move(node));
    }
  }
}

void Lowering::finish() && {
  run();
  graph_.nodes.clear();
  for (Node& node : nodes_) graph_.nodes.push_back(std::move(node));
}

void Lowering::lower_onnx(Node node) {
  if (node.outputs[0] == kAbsent) node.outputs[0] = add_value();
  const ValueId output = node.outputs[0];
  const bool has_bodies = node.attributes.find(kCapturedAttribute) != nullptr;
  hoist_settings(node);
  if (!has_bodies) decode_tables(node);
  bool replaced = false;
  try {
    if (is(node, "Constant")) {
      emit_constant(output, constant_of(node.attributes));
      replaced = true;
    } else {
      infer(*this, node);
      replaced = (!has_bodies && fold(node)) || replace_bag_loop(*this, node) ||
                 stabilize(*this, node) || fuse(*this, node) || translate(*this, node);
    }
  } catch (const Error& error) {
    // The node cannot work, and will say why when it runs.
    if (error.status == STW_ERROR_MEMORY) throw;
  }
  for (const ValueId value : node.outputs) publish(value);
  if (replaced) return;

  const std::vector<Parameter>& parameters = operator_of(node).inputs;
  for (size_t i = 0; i < std::min(node.inputs.size(), parameters.size()); ++i) {
    ValueId& input = node.inputs[i];
    if (!parameters[i].setting || !(*this)[input].terms) continue;
    if (dims_[input] == kAbsent) {
      const ValueId listed = add_value();
      dims_[input] = listed;
      add(dims_node(terms_of(*this, input), listed));
    }
    input = dims_[input];
  }
  add(std::move(node));
}

void Lowering::hoist_settings(Node& node) {
  const std::vector<Parameter>& parameters = operator_of(node).inputs;
  for (size_t i = 0; i < std::min(node.inputs.size(), parameters.size()); ++i) {
    if (!parameters[i].setting) continue;
    if (const Tensor value = constant(node.inputs[i]))
      node.attributes.set(parameters[i].name, value);
    if (node.attributes.find(parameters[i].name)) node.inputs[i] = kAbsent;
  }
}

// A quantised table stands for its f32 values. Only a Gather of rows decodes them itself.
void Lowering::decode_tables(Node& node) {
  if (is(node, "Identity") || (is(node, "Gather") && integer_of(node.attributes, "axis", 0) == 0))
    return;
  for (ValueId& input : node.inputs) {
    if (!is_quantized(input)) continue;
    const ValueId decoded = add_value();
    (*this)[decoded].dtype = STW_F32;
    (*this)[decoded].shape = (*this)[input].shape;
    emit("dequantize_rows", {input}, decoded);
    input = decoded;
  }
}

// Replaces a node whose one result is small and known.
bool Lowering::fold(const Node& node) {
  Facts& out = (*this)[node.outputs[0]];
  if (node.outputs.size() > 1 || node.op->random || out.changed || !out.shape ||
      !is_small(*out.shape)) {
    return false;
  }
  const auto is_known = [&](ValueId input) { return input == kAbsent || (*this)[input].constant; };
  if (std::ranges::all_of(node.inputs, is_known) && !is(node, "Identity")) {
    Vector<Tensor> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(constant(input));
    Context host;
    node.op->bind(node, graph_.opset)(host, inputs, {&out.constant, 1});
  } else {
    track_terms(*this, node);
  }
  if (!out.constant) return false;
  emit_constant(node.outputs[0], Tensor(out.constant));
  return true;
}

void Lowering::emit_constant(ValueId output, const Tensor& value) {
  learn((*this)[output], value, true);
  if (!(*this)[output].changed) {
    add(constant_node(output, value));
    return;
  }
  const ValueId original = add_value();
  add(constant_node(original, value));
  emit("copy", {original}, output);
}

// What the file declares is replaced, since nothing checks it.
void Lowering::publish(ValueId value) {
  if (value == kAbsent) return;
  const Facts& facts = (*this)[value];
  Value& declared = graph_.values[value];
  declared.dtype = facts.dtype;
  declared.shape.reset();
  if (!facts.shape) return;
  std::vector<Dim>& dims = declared.shape.emplace();
  for (const int64_t dim : *facts.shape) dims.push_back({dim});
}

Facts& Lowering::input(const Node& node, size_t place) {
  return (*this)[place < node.inputs.size() ? node.inputs[place] : kAbsent];
}

bool Lowering::is_quantized(ValueId value) const {
  if (value == kAbsent) return false;
  const Tensor& tensor = graph_.values[value].initializer;
  return tensor && tensor.is_encoded();
}

Tensor Lowering::constant(ValueId value) {
  Tensor& tensor = (*this)[value].constant;
  if (tensor) tensor = ops::contiguous_on_host(tensor, tensor.dtype());
  return tensor;
}

Tensor Lowering::setting(const Node& node, size_t input) {
  const Attribute* given = node.attributes.find(operator_of(node).inputs[input].name);
  return given ? tensor_of(*given) : Tensor();
}

bool Lowering::is_number(ValueId value, double number) {
  const Tensor tensor = constant(value);
  return tensor && tensor.size() == 1 &&
         static_cast<float>(number_in(tensor, "")) == static_cast<float>(number);
}

bool Lowering::is_scalar(ValueId value, double number, ValueId data) {
  return is_number(value, number) &&
         (*this)[value].ndim() <= std::max<int64_t>((*this)[data].ndim(), 0);
}

const Node* Lowering::made_by(ValueId value, std::string_view name) {
  const Node* node = (*this)[value].producer;
  return node && is(*node, name) && !node->from_one && !node->unrecorded ? node : nullptr;
}

ValueId Lowering::add_value() {
  const auto value = static_cast<ValueId>(graph_.values.size());
  graph_.values.push_back({join({"lowered.", value})});
  facts_.emplace_back();
  dims_.push_back(kAbsent);
  return value;
}

Node& Lowering::add(Node node) {
  Node& added = nodes_.emplace_back(std::move(node));
  added.unrecorded = unrecorded_;
  added.serves = serves_;
  for (const ValueId output : added.outputs) {
    if (output != kAbsent) (*this)[output].producer = &added;
  }
  return added;
}

Node& Lowering::emit(const Operator* op, std::span<const ValueId> inputs, ValueId output) {
  return add({op, name_, {inputs.begin(), inputs.end()}, {output}, {}, unrecorded_});
}

Node& Lowering::emit(const char* strewn_name, std::initializer_list<ValueId> inputs,
                     ValueId output) {
  return emit(find_strewn_operator(strewn_name), inputs, output);
}

void Lowering::forward(const Node& node, ValueId value) {
  Facts& facts = (*this)[node.outputs[0]];
  facts.same_as = value;
  if (facts.output) emit(find_operator("Identity"), {&value, 1}, node.outputs[0]);
}

void lower(Graph& graph, std::span<const ValueId> non_constant) {
  const auto is_onnx = [](const Node& node) { return node.op->domain == Domain::kOnnx; };
  if (std::ranges::none_of(graph.nodes, is_onnx)) return;
  Lowering lowering(graph, non_constant);
  lowering.outermost = true;
  for (const ValueId input : graph.inputs) {
    const Value& declared = graph.values[input];
    Facts& facts = lowering[input];
    facts.dtype = declared.dtype;
    if (!declared.shape) continue;
    Shape& shape = facts.shape.emplace();
    for (const Dim& dim : *declared.shape) shape.push_back(dim.size);
  }
  std::move(lowering).finish();
}

Graph lowered_body(const Graph& body) {
  Graph graph = body;
  for (Node& node : graph.nodes) {
    node.from_one = graph.index_base == 1 && node.op->domain != Domain::kOnnx;
  }
  graph.index_base = 0;
  Lowering(graph, {}).finish();
  return graph;
}

Value expected_output(const Graph& body, std::span<const Tensor> inputs, size_t output) {
  Graph graph = body;
  Lowering lowering(graph, {});
  // The number of the turn is no constant, and no shape follows from the values of floats.
  for (size_t i = 0; i < inputs.size(); ++i)
    learn(lowering[graph.inputs[i]], inputs[i], i > 0 && !is_floating(inputs[i].dtype()));
  lowering.run();
  const Facts& facts = lowering[graph.outputs[output]];
  Value expected = body.values[body.outputs[output]];
  if (facts.dtype != 0) expected.dtype = facts.dtype;
  if (!facts.shape) return expected;
  if (!expected.shape || std::ssize(*expected.shape) != facts.ndim())
    expected.shape.emplace(facts.ndim());
  for (int64_t axis = 0; axis < facts.ndim(); ++axis) {
    if (facts.dim(axis) >= 0) (*expected.shape)[axis].size = facts.dim(axis);
  }
  return expected;
}

}  // namespace stw::graph::onnx
