#include "onnx/export/form.hpp"
#include "ops/checks.hpp"

namespace stw::onnx::forms {

Term emit(const char* op, std::initializer_list<Operand> operands,
          std::initializer_list<Setting> settings) {
  Form* form = nullptr;
  for (const Operand& operand : operands) {
    const Term* term = std::get_if<Term>(&operand.value);
    if (term && *term) form = term->form;
  }
  if (!form) throw NoStandardForm();  // the node lacks an input that it needs
  std::vector<Term> inputs;
  for (const Operand& operand : operands) inputs.push_back(form->term(operand));
  return form->add_node(op, inputs, settings);
}

Term Term::shape() const { return emit("Shape", {*this}); }
Term Term::shape(int64_t first, int64_t last) const { return shape().slice(0, first, last); }
Term Term::dim(int64_t axis) const { return shape().take(axis); }
Term Term::size() const { return emit("Size", {*this}); }

Term Term::cast(stw_dtype dtype) const {
  ops::require_dtype(dtype);
  return emit("Cast", {*this}, {{"to", int64_t{element_type_of(dtype)}}});
}

Term Term::reshape(Term shape) const {
  form->require_opset(14);
  return emit("Reshape", {*this, shape}, {{"allowzero", int64_t{1}}});
}

Term Term::flat() const { return emit("Reshape", {*this, form->list({-1})}); }
Term Term::expand(Term shape) const { return emit("Expand", {*this, shape}); }
Term Term::unsqueeze(int64_t axis) const { return emit("Unsqueeze", {*this, form->list({axis})}); }

Term Term::padded(int64_t count) const {
  Axes axes;
  for (int64_t axis = -count; axis < 0; ++axis) axes.push_back(axis);
  return count > 0 ? emit("Unsqueeze", {*this, form->list(axes)}) : *this;
}

Term Term::slice(int64_t axis, int64_t start, int64_t stop) const {
  return emit("Slice", {*this, form->list({start}), form->list({stop}), form->list({axis})});
}

Term Term::take(const Operand& indices, int64_t axis) const {
  return emit("Gather", {*this, indices}, {{"axis", axis}});
}

Term Term::moved(int64_t ndim, int64_t from, int64_t to, int64_t count) const {
  if (from == to || count == 0) return *this;
  Axes order;
  for (int64_t place = 0; place < ndim; ++place) {
    const int64_t other = place < to ? place : place - count;
    const bool is_moved = place >= to && place < to + count;
    order.push_back(is_moved ? from + place - to : other < from ? other : other + count);
  }
  return emit("Transpose", {*this}, {{"perm", &order}});
}

Term operator+(const Operand& a, const Operand& b) { return emit("Add", {a, b}); }
Term operator-(const Operand& a, const Operand& b) { return emit("Sub", {a, b}); }
Term operator*(const Operand& a, const Operand& b) { return emit("Mul", {a, b}); }
Term operator/(const Operand& a, const Operand& b) { return emit("Div", {a, b}); }
Term less(const Operand& a, const Operand& b) { return emit("Less", {a, b}); }
Term equal(const Operand& a, const Operand& b) { return emit("Equal", {a, b}); }

Term where(Term condition, const Operand& a, const Operand& b) {
  return emit("Where", {condition, a, b});
}

Term concat(std::initializer_list<Term> parts, int64_t axis) {
  return parts.begin()->form->add_node("Concat", parts, {{"axis", axis}});
}

Term filled(const Operand& number, Term shape) { return emit("Expand", {number, shape}); }
Term count_to(Term count) { return emit("Range", {0, count, 1}); }

Term reduce(const char* op, Term data, const Axes& axes, bool keep_axes) {
  const Setting keep = {"keepdims", int64_t{keep_axes}};
  if (axes.ndim() == 0) return emit(op, {data}, {keep});
  const bool takes_input = data.form->opset() >= 18 || std::string_view(op) == "ReduceSum";
  return takes_input ? emit(op, {data, data.form->list(axes)}, {keep})
                     : emit(op, {data}, {keep, {"axes", &axes}});
}

Term sum(Term data, int64_t axis, bool keep_axes) {
  return reduce("ReduceSum", data, {axis}, keep_axes);
}

Term ratio(Term a, Term b) {
  const Term zero = equal(b, 0.0);
  return where(zero, 0.0, a / where(zero, 1.0, b));
}

Term floor_divide(Term a, Term b) {
  const Term zero = equal(b, 0);
  const Term divisor = where(zero, 1, b);
  return where(zero, 0, (a - emit("Mod", {a, divisor})) / divisor);
}

}  // namespace stw::onnx::forms
