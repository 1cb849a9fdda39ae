#include "onnx/export/form.hpp"

#include "graph/uses.hpp"
#include "onnx/definition.hpp"
#include "ops/internal.hpp"

namespace stw::onnx::forms {
namespace {

using Role = graph::Parameter::Kind;

stw_dtype wide_type(stw_dtype dtype) {
  return is_floating(dtype) ? compute_type(dtype) : stw_dtype{STW_I64};
}

Attribute attribute_of(const Setting& setting) {
  if (const auto* integer = std::get_if<int64_t>(&setting.value)) return *integer;
  if (const auto* real = std::get_if<double>(&setting.value)) return *real;
  if (const auto* text = std::get_if<const char*>(&setting.value)) return std::string(*text);
  const Shape& list = *std::get<const Shape*>(setting.value);
  return std::vector<int64_t>(list.begin(), list.end());
}

}  // namespace

ValueId Draft::add_value(Value value, const std::string& stem) {
  value.name = names.claim(stem);
  graph.values.push_back(std::move(value));
  return static_cast<ValueId>(graph.values.size() - 1);
}

Form::Form(Draft& draft, const Node& node)
    : working_type(STW_F32),
      draft_(draft),
      node_(node),
      first_node_(draft.graph.nodes.size()),
      first_value_(static_cast<ValueId>(draft.graph.values.size())) {
  if (node.op->domain != Domain::kStrewn) return;
  parameters_ = static_cast<const StrewnOperator*>(node.op)->parameters;
  int64_t lists = 0;
  int64_t listed = std::ssize(node.inputs);
  for (const auto& parameter : parameters_) {
    if (parameter.is_input()) parameter.is_list() ? ++lists : --listed;
  }
  list_length_ = std::max<int64_t>(listed, 0) / std::max<int64_t>(lists, 1);
  for (const auto& parameter : parameters_) {
    const int64_t count = !parameter.is_input() ? 0 : parameter.is_list() ? list_length_ : 1;
    for (int64_t item = 0; item < count; ++item) input_parameters_.push_back(&parameter);
  }
  const bool has_data = input_at(0) != kAbsent && input_parameters_[0]->kind != Role::kIndices;
  working_type = wide_type(has_data ? draft.graph.values[input_at(0)].dtype : result().dtype);
}

size_t Form::position_of(const char* name, int64_t item) const {
  size_t position = 0;
  while (std::string_view(input_parameters_.at(position)->name) != name)
    position += input_parameters_[position]->is_list() ? list_length_ : 1;
  return position + item;
}

ValueId Form::input_at(size_t position) const {
  return position < node_.inputs.size() ? node_.inputs[position] : kAbsent;
}

const Value& Form::declared(const char* name, int64_t item) const {
  const ValueId value = input_at(position_of(name, item));
  if (value == kAbsent) throw NoStandardForm();
  return draft_.graph.values[value];
}

const Value& Form::result() const {
  const auto wanted = std::ranges::find_if(node_.outputs, [](ValueId at) { return at != kAbsent; });
  const ValueId value = wanted != node_.outputs.end() ? *wanted : mutated_value(node_);
  if (value == kAbsent) throw NoStandardForm();
  return draft_.graph.values[value];
}

Term Form::given(const char* name, int64_t item) {
  const Term term = stored(name, item);
  if (!term || packing(name, item).bits == 0) return term;
  const stw_dtype before = working_type;
  const Term rows = decode_rows(term, packing(name, item));
  working_type = before;
  return rows;
}

Term Form::passed_on(const char* name) {
  return result().dtype == STW_U8 ? stored(name) : given(name);
}

Term Form::stored(const char* name, int64_t item) {
  const ValueId value = input_at(position_of(name, item));
  return {this, value == kAbsent ? kAbsent : draft_.latest[value]};
}

Term Form::widened(Term term, stw_dtype dtype) {
  if (dtype == 0) throw NoStandardForm();
  if (wide_type(dtype) == dtype) return term;
  casts_results = true;
  return term.cast(wide_type(dtype));
}

Term Form::input(const char* name, int64_t item) {
  const Term term = given(name, item);
  if (!term) return term;
  const stw_dtype dtype = declared(name, item).dtype;
  if (input_parameters_[position_of(name, item)]->kind != Role::kIndices)
    return widened(term, dtype);
  const Term indices = dtype == STW_I64 ? term : term.cast(STW_I64);
  return base() == 0 ? indices : indices - base();
}

Term Form::operator[](size_t position) { return input(input_parameters_.at(position)->name); }

int64_t Form::list_length() const {
  if (list_length_ == 0) throw NoStandardForm();
  return list_length_;
}

int64_t Form::ndim(const char* name) const {
  const auto& shape = declared(name).shape;
  if (!shape) throw NoStandardForm();
  return std::ssize(*shape);
}

int64_t Form::result_ndim() const {
  const auto& shape = result().shape;
  if (!shape) throw NoStandardForm();
  return std::ssize(*shape);
}

Encoding Form::packing(const char* name, int64_t item) const {
  return draft_.packings[&declared(name, item) - draft_.graph.values.data()];
}

double Form::real(const char* name) const {
  const Attribute* given = node_.attributes.find(name);
  if (const auto* number = std::get_if<double>(given)) return *number;
  if (given) return static_cast<double>(std::get<int64_t>(*given));
  for (const auto& parameter : parameters_) {
    if (std::string_view(parameter.name) == name) return parameter.default_value;
  }
  return 0;
}

int64_t Form::integer(const char* name) const {
  const auto* given = std::get_if<int64_t>(node_.attributes.find(name));
  return given ? *given : static_cast<int64_t>(real(name));
}

const std::vector<int64_t>& Form::integers(const char* name) const {
  return std::get<std::vector<int64_t>>(*node_.attributes.find(name));
}

Axes Form::axes(const char* name) const {
  Axes axes;
  for (const int64_t axis : integers("axes"))
    axes.push_back(resolve_axis(axis, Shape::filled(ndim(name), 1)));
  return axes;
}

int64_t Form::axis(const char* name) const {
  return resolve_axis(integer("axis"), Shape::filled(ndim(name), 1));
}

void Form::require_opset(int64_t first) const {
  if (opset() < first) throw NoStandardForm();
}

Term Form::constant(const Tensor& tensor) {
  const Term term = add_node("Constant", {}, {});
  draft_.graph.nodes.back().attributes.set("value", tensor);
  return term;
}

Term Form::number(double value, stw_dtype dtype) {
  Context host;
  return constant(ops::cast(host, ops::upload(host, STW_F64, {}, &value), dtype));
}

Term Form::list(std::span<const int64_t> values) {
  Context host;
  return constant(ops::upload(host, STW_I64, {std::ssize(values)}, values.data()));
}

Term Form::term(const Operand& operand) {
  if (const auto* term = std::get_if<Term>(&operand.value)) return *term;
  if (const auto* real = std::get_if<double>(&operand.value)) return number(*real, working_type);
  Context host;
  return constant(ops::upload(host, STW_I64, {}, &std::get<int64_t>(operand.value)));
}

Term Form::add_node(const char* op, std::span<const Term> inputs,
                    std::initializer_list<Setting> settings, size_t outputs) {
  Node node = {find_operator(op)};
  for (const Term& input : inputs) node.inputs.push_back(input.value);
  for (const Setting& setting : settings) node.attributes.set(setting.name, attribute_of(setting));
  while (node.outputs.size() < outputs)
    node.outputs.push_back(draft_.add_value({}, join({node_.op->name, "/", op})));
  return {this, draft_.graph.nodes.emplace_back(std::move(node)).outputs[0]};
}

bool Form::wants(size_t output) const {
  if (output == 0 && mutated_value(node_) != kAbsent) return true;
  return output < node_.outputs.size() && node_.outputs[output] != kAbsent;
}

void Form::give(size_t output, Term result) {
  if (!wants(output)) return;
  const ValueId changed = mutated_value(node_);
  ValueId target = changed == kAbsent ? node_.outputs[output] : changed;
  const Value declared = draft_.graph.values[target];
  if (casts_results) {
    if (declared.dtype == 0) throw NoStandardForm();
    result = result.cast(declared.dtype);
  }
  if (result.value < first_value_) result = emit("Identity", {result});
  if (changed != kAbsent)
    target = draft_.latest[changed] = draft_.add_value(declared, declared.name);
  for (Node& node : std::span(draft_.graph.nodes).subspan(first_node_)) {
    std::ranges::replace(node.inputs, result.value, target);
    std::ranges::replace(node.outputs, result.value, target);
  }
}

}  // namespace stw::onnx::forms
