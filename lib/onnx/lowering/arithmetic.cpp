// Follows small integer values from the Shape nodes that they start at, element by element.

#include "onnx/lowering/lowering.hpp"
#include "onnx/operators/shapes.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

Term number(int64_t value) { return {{Step::kNumber, value}}; }

bool may_have_terms(const Facts& facts) {
  return (facts.dtype == STW_I64 || facts.dtype == STW_BOOL) && facts.shape && !facts.changed &&
         std::ranges::all_of(*facts.shape,
                             [](int64_t dim) { return dim >= 0 && dim <= kMaxTerms; }) &&
         facts.shape->count() <= kMaxTerms;
}

std::vector<Term> numbers_in(const Tensor& tensor) {
  std::vector<Term> terms;
  if (!tensor || is_floating(tensor.dtype())) return terms;
  for (const int64_t value : Integers(ops::contiguous_on_host(tensor, STW_I64)))
    terms.push_back(number(value));
  return terms;
}

// Keeps the terms, and gives their places.
Tensor keep(Lowering& lowering, std::vector<Term> terms, const Shape& shape) {
  Tensor places = Tensor::allocate(nullptr, STW_I64, shape);
  int64_t* place = places.data<int64_t>();
  for (Term& term : terms) {
    *place++ = std::ssize(lowering.terms);
    lowering.terms.push_back(std::move(term));
  }
  return places;
}

// Null if they are unknown.
Tensor places_of(Lowering& lowering, ValueId value) {
  Facts& facts = lowering[value];
  if (!facts.terms && facts.constant && may_have_terms(facts)) {
    facts.terms = keep(lowering, numbers_in(facts.constant), facts.constant.shape());
  }
  return facts.terms;
}

std::vector<Term> terms_at(Lowering& lowering, const Tensor& places) {
  std::vector<Term> terms;
  for (const int64_t place : Integers(places)) terms.push_back(lowering.terms[place]);
  return terms;
}

// The node itself can move terms about, by running on their places.
std::vector<Term> moved_terms(Lowering& lowering, const Node& node) {
  Vector<Tensor> inputs;
  for (const ValueId input : node.inputs) {
    const bool moved = inputs.empty() || is(node, "Concat");
    inputs.push_back(moved ? places_of(lowering, input) : lowering.constant(input));
    if (input != kAbsent && !inputs.back()) return {};
  }
  Context host;
  Tensor places;
  node.op->bind(node, lowering.graph().opset)(host, inputs, {&places, 1});
  return terms_at(lowering, places);
}

std::vector<Term> computed_terms(Lowering& lowering, const Node& node, Step::Code code,
                                 const Shape& shape) {
  if (node.inputs.size() != (code == Step::kWhere ? 3 : 2)) return {};
  Context host;
  std::vector<Term> columns[3];
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Tensor places = places_of(lowering, node.inputs[i]);
    if (!places) return {};
    columns[i] = terms_at(lowering, ops::expand(host, places, shape));
  }
  std::vector<Term> terms;
  for (size_t element = 0; element < columns[0].size(); ++element) {
    Term operands[3];
    for (size_t i = 0; i < node.inputs.size(); ++i) operands[i] = columns[i][element];
    terms.push_back(combined(code, {operands, node.inputs.size()}));
  }
  return terms;
}

std::vector<Term> listed_dims(Lowering& lowering, const Node& node) {
  std::vector<Term> terms;
  const ValueId data = node.inputs[0];
  const auto [first, last] = listed_axes(node.attributes, lowering[data].ndim());
  for (int64_t axis = first; axis < last; ++axis) terms.push_back(dim_term(lowering, data, axis));
  return terms;
}

std::vector<Term> terms_of_output(Lowering& lowering, const Node& node, const Facts& out) {
  if (operator_of(node).kind == Kind::kMovement) return moved_terms(lowering, node);
  if (is(node, "Cast") && out.dtype == STW_I64) return terms_of(lowering, node.inputs[0]);
  if (is(node, "Shape")) return listed_dims(lowering, node);
  if (is(node, "Size") && lowering.input(node, 0).shape) {
    Term factors[2] = {number(1)};
    for (Term& dim : listed_dims(lowering, node)) {
      factors[1] = std::move(dim);
      factors[0] = combined(Step::kMultiply, factors);
    }
    return {factors[0]};
  }
  // In the order of their codes.
  static constexpr char kNames[][6] = {"Add", "Sub", "Mul",   "Div",  "Mod",
                                       "Min", "Max", "Equal", "Where"};
  for (int64_t i = 0; i < std::ssize(kNames); ++i) {
    if (!is(node, kNames[i]) || integer_of(node.attributes, "fmod", 0) != 0) continue;
    return computed_terms(lowering, node, static_cast<Step::Code>(Step::kAdd + i),
                          out.shape.value());
  }
  return {};
}

}  // namespace

Term dim_term(Lowering& lowering, ValueId value, int64_t axis) {
  const int64_t dim = lowering[value].dim(axis);
  return dim >= 0 ? number(dim) : Term{{Step::kDim, int64_t{value} * STW_MAX_NDIM + axis}};
}

std::vector<Term> terms_of(Lowering& lowering, ValueId value) {
  return terms_at(lowering, places_of(lowering, value));
}

std::vector<Term> terms_of_setting(Lowering& lowering, const Node& node, size_t input) {
  const Tensor fixed = Lowering::setting(node, input);
  if (fixed) return fixed.size() <= kMaxTerms ? numbers_in(fixed) : std::vector<Term>();
  return terms_of(lowering, input < node.inputs.size() ? node.inputs[input] : kAbsent);
}

void track_terms(Lowering& lowering, const Node& node) {
  Facts& out = lowering[node.outputs[0]];
  if (!may_have_terms(out)) return;
  const Shape shape = out.shape.value();
  std::vector<Term> terms = terms_of_output(lowering, node, out);
  if (std::ssize(terms) != shape.count() || std::ranges::any_of(terms, &Term::empty)) {
    return;
  }
  if (!std::ranges::all_of(terms, is_number)) {
    out.terms = keep(lowering, std::move(terms), shape);
    return;
  }
  const Tensor numbers = Tensor::allocate(nullptr, STW_I64, shape);
  for (size_t i = 0; i < terms.size(); ++i) numbers.data<int64_t>()[i] = terms[i][0].argument;
  out.constant = ops::contiguous_on_host(numbers, out.dtype);
}

}  // namespace stw::graph::onnx
