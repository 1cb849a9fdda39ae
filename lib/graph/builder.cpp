#include "graph/builder.hpp"

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

// Larger constants are left to the rewrite that folds them on the device.
constexpr int64_t kMaxConstantElements = 1024;

bool has_at_most(const Type& type, int64_t elements) {
  if (!type.shape) return false;
  int64_t count = 1;
  for (const int64_t size : *type.shape) {
    if (size < 0 || size > elements || count * size > elements) return false;
    count *= size;
  }
  return true;
}

Attribute attribute_of(const Argument& argument) {
  if (const auto* integer = std::get_if<int64_t>(&argument.value)) return *integer;
  if (const auto* real = std::get_if<double>(&argument.value)) return *real;
  const auto list = std::get<std::span<const int64_t>>(argument.value);
  return std::vector<int64_t>(list.begin(), list.end());
}

// What `work` gives, or nothing if the node at hand cannot succeed. It will say why if it runs.
template <class Work>
auto unless_it_fails(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.status == STW_ERROR_MEMORY) throw;
    return {};
  }
}

}  // namespace

bool is_short_list(const Type& type) {
  return (type.dtype == STW_I64 || type.dtype == STW_BOOL) && has_at_most(type, kMaxFormulas);
}

Builder::Builder(Graph& graph)
    : graph_(graph), types_(graph.values.size()), facts_(graph.values.size()) {
  for (ValueId value = 0; value < std::ssize(types_); ++value) {
    if (graph.values[value].initializer) set_type(value, type_of_source(graph, value));
  }
  for (const ValueId input : graph.inputs) set_type(input, type_of_source(graph, input));
}

void Builder::move_nodes_into_graph() {
  graph_.nodes.reserve(nodes_.size());
  for (Node& node : nodes_) graph_.nodes.push_back(std::move(node));
}

void Builder::set_type(ValueId value, Type type) {
  type.name_sizes(value);
  types_[value] = type;
}

Tensor Builder::constant(ValueId value) {
  if (!is_frozen(value) || !has_at_most(types_[value], kMaxConstantElements)) return {};
  const Tensor& tensor = graph_.values[value].initializer;
  Tensor& copy = facts_[value].constant;
  if (!copy && !tensor.is_encoded()) copy = ops::contiguous_on_host(tensor, tensor.dtype());
  return copy;
}

std::optional<std::vector<int64_t>> Builder::integers(ValueId value) {
  const Tensor tensor = constant(value);
  if (value != kAbsent && !(tensor && is_index(tensor.dtype()))) return {};
  const HostIntegers elements(tensor);
  return std::vector<int64_t>(elements.begin(), elements.end());
}

std::optional<double> Builder::number(ValueId value) {
  const Tensor tensor = constant(value);
  if (!tensor || tensor.size() != 1) return {};
  return read_number(tensor, "");
}

std::optional<std::vector<SizeFormula>> Builder::formulas(ValueId value) {
  if (!is_short_list(type(value))) return {};
  const Tensor tensor = constant(value);
  if (!tensor) return facts_[value].formulas;
  std::vector<SizeFormula> numbers;
  for (const int64_t number : HostIntegers(ops::contiguous_on_host(tensor, STW_I64)))
    numbers.push_back(number_formula(number));
  return numbers;
}

const Node* Builder::producer(ValueId value) const {
  const Node* node = value == kAbsent ? nullptr : facts_[value].producer;
  return node && facts_[value].changes == changes_ && !node->from_one &&
                 node->unrecorded == label.unrecorded
             ? node
             : nullptr;
}

ValueId Builder::add_value(Type type) {
  const auto id = static_cast<ValueId>(graph_.values.size());
  Value& value = graph_.values.emplace_back(Value{join({"value.", id}), type.dtype});
  if (type.shape) {
    std::vector<Dim>& dims = value.shape.emplace();
    for (const int64_t size : *type.shape) dims.push_back({std::max(size, kUnknownSize)});
  }
  types_.emplace_back();
  facts_.emplace_back();
  set_type(id, type);
  return id;
}

ValueId Builder::add_constant(const Tensor& tensor) {
  const ValueId value = add_value({tensor.dtype(), tensor.shape()});
  graph_.values[value].initializer = tensor;
  freeze(value);
  return value;
}

ValueId Builder::integer(int64_t number) {
  Context host;
  return add_constant(ops::integer(host, number));
}

ValueId Builder::list(std::span<const int64_t> numbers) {
  Context host;
  return add_constant(ops::upload(host, STW_I64, {std::ssize(numbers)}, numbers.data()));
}

ValueId Builder::scalar_like(ValueId value, double number) {
  Context host;
  const stw_dtype dtype = type(value).dtype;
  return cast_like(add_constant(ops::scalar(host, dtype != 0 ? dtype : stw_dtype{STW_F64}, number)),
                   value);
}

ValueId Builder::on_host(ValueId value) {
  if (value == kAbsent || facts_[value].on_host) return value;
  if (const auto found = host_copies_.find(value); found != host_copies_.end())
    return found->second;
  ValueId copy = kAbsent;
  if (const Tensor tensor = constant(value)) {
    copy = add_constant(tensor);
  } else if (const auto known = facts_[value].formulas) {
    Node node = extents_node(*known);
    node.outputs = {copy = add_value()};
    node.name = label.name;
    add(std::move(node));
    set_type(copy, {STW_I64, Shape{std::ssize(*known)}});
    facts_[copy].formulas = known;
  } else {
    return value;
  }
  facts_[copy].on_host = true;
  return host_copies_[value] = copy;
}

ValueId Builder::cast(ValueId value, stw_dtype dtype) {
  return type(value).dtype == dtype ? value : emit("cast", {value}, {dtype});
}

ValueId Builder::cast_like(ValueId value, ValueId other) {
  const stw_dtype dtype = type(other).dtype;
  return dtype != 0 ? cast(value, dtype) : emit("cast_like", {value, other});
}

ValueId Builder::emit(std::string_view op, std::span<const ValueId> inputs, Arguments arguments,
                      size_t outputs) {
  const Operator* found = find_strewn_operator(op);
  Node node = {found ? found : &find_graph_operator(op), {}, {inputs.begin(), inputs.end()}};
  const Argument* argument = arguments.begin();
  size_t input = 0;
  for (const Parameter& parameter : static_cast<const StrewnOperator*>(node.op)->parameters) {
    if (parameter.is_input()) {
      // To a graph-only operator, a foreign tensor is one that it reads on the host.
      if (!found && parameter.kind == Parameter::Kind::kForeign && input < inputs.size())
        node.inputs[input] = on_host(inputs[input]);
      ++input;
    } else if (argument != arguments.end()) {
      node.attributes.set(parameter.name, attribute_of(*argument++));
    }
  }
  while (!node.inputs.empty() && node.inputs.back() == kAbsent) node.inputs.pop_back();
  return emit(std::move(node), outputs);
}

ValueId Builder::emit(Node node, size_t outputs) {
  const Type result = infer_output(node, 0);
  std::optional<std::vector<SizeFormula>> known;
  if (outputs == 1 && result.shape) {
    if (is_among(node, " flatten reshape reshape_to ") &&
        result.shape == type(node.inputs[0]).shape)
      return node.inputs[0];
    node.outputs = {0};
    const bool is_small = has_at_most(result, kMaxConstantElements);
    if (const Tensor folded = is_small ? unless_it_fails([&] { return fold(node); }) : Tensor())
      return add_constant(folded);
    if (is_short_list(result))
      known = unless_it_fails([&] { return track_formulas(node, result); });
  }
  if (known && std::ssize(*known) != result.shape.value().count()) known.reset();
  if (known && std::ranges::all_of(*known, is_number)) {
    std::vector<int64_t> numbers;
    for (const SizeFormula& formula : *known) numbers.push_back(formula[0].argument);
    Context host;
    const Tensor tensor = ops::upload(host, STW_I64, result.shape.value(), numbers.data());
    return add_constant(ops::as_type(host, tensor, result.dtype));
  }

  node.outputs.clear();
  for (size_t i = 0; i < outputs; ++i)
    node.outputs.push_back(add_value(i == 0 ? result : infer_output(node, i)));
  node.name = label.name;
  node.unrecorded = label.unrecorded;
  node.serves = label.serves;
  const Node& added = nodes_.emplace_back(std::move(node));
  for (const ValueId output : added.outputs) facts_[output] = {&added, changes_};
  facts_[added.outputs[0]].formulas = std::move(known);
  return added.outputs[0];
}

void Builder::add(Node node) {
  const Node& added = nodes_.emplace_back(std::move(node));
  for (size_t i = 0; i < added.outputs.size(); ++i) {
    if (added.outputs[i] == kAbsent) continue;
    set_type(added.outputs[i], infer_output(added, i));
    facts_[added.outputs[i]] = {&added, changes_};
  }
  changes_ += added.op->mutated_input >= 0;
}

Type Builder::infer_output(const Node& node, size_t output) {
  const auto rule = node.op->domain == Domain::kGraphOnly
                        ? static_cast<const GraphOperator*>(node.op)->infer
                        : nullptr;
  if (!rule) return infer({node, types_}, output);
  return unless_it_fails([&] { return rule({{node, types_}, *this}, output); });
}

// Null unless all inputs are constants.
Tensor Builder::fold(const Node& node) {
  if (node.op->random) return {};
  std::vector<Tensor> inputs;
  for (const ValueId input : node.inputs) {
    if (!inputs.emplace_back(constant(input)) && input != kAbsent) return {};
  }
  Context host;
  Tensor result;
  node.op->bind(node, 0)(host, inputs, {&result, 1});
  return result;
}

}  // namespace stw::graph
