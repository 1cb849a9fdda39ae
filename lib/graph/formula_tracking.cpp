// Follows short integer lists, element by element, from the shapes that they start at.

#include <numeric>

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using Formulas = std::optional<std::vector<SizeFormula>>;

// Formulas are moved and broadcast by running operators on tensors of their places in a list.
class FormulaList {
 public:
  explicit FormulaList(Builder& builder) : builder_(builder) {}

  // Null if the value has no formulas.
  Tensor places_of(ValueId value) {
    const Formulas formulas = builder_.formulas(value);
    if (!formulas) return {};
    std::vector<int64_t> places(formulas->size());
    std::iota(places.begin(), places.end(), std::ssize(all_));
    for (const SizeFormula& formula : *formulas) all_.push_back(formula);
    return ops::upload(host, STW_I64, builder_.type(value).shape.value(), places.data());
  }

  std::vector<SizeFormula> at(const Tensor& places) const {
    std::vector<SizeFormula> formulas;
    for (const int64_t place : HostIntegers(places)) formulas.push_back(all_[place]);
    return formulas;
  }

  Context host;

 private:
  Builder& builder_;
  std::vector<SizeFormula> all_;
};

Formulas moved_formulas(Builder& builder, const Node& node) {
  FormulaList list(builder);
  std::vector<Tensor> inputs;
  for (const ValueId input : node.inputs) {
    const bool moved = inputs.empty() || is_among(node, " concat ");
    inputs.push_back(moved ? list.places_of(input) : builder.constant(input));
    if (input != kAbsent && !inputs.back()) return {};
  }
  Tensor places;
  node.op->bind(node, 0)(list.host, inputs, {&places, 1});
  return list.at(places);
}

Formulas computed_formulas(Builder& builder, const Node& node, SizeStep::Code code,
                           const Shape& shape) {
  FormulaList list(builder);
  std::vector<std::vector<SizeFormula>> operands(shape.count());  // of each element
  for (const ValueId input : node.inputs) {
    const Tensor places = list.places_of(input);
    if (!places) return {};
    const std::vector<SizeFormula> column = list.at(ops::expand(list.host, places, shape));
    for (size_t i = 0; i < column.size(); ++i) operands[i].push_back(column[i]);
  }
  std::vector<SizeFormula> formulas;
  for (const auto& each : operands) {
    if (formulas.emplace_back(combined(code, each)).empty()) return {};
  }
  return formulas;
}

Formulas product_formula(const Formulas& factors) {
  if (!factors) return {};
  SizeFormula product = number_formula(1);
  for (const SizeFormula& factor : *factors)
    product = combined(SizeStep::kMultiply, product, factor);
  return product.empty() ? Formulas() : std::vector<SizeFormula>(1, product);
}

}  // namespace

Formulas Builder::track_formulas(const Node& node, const Type& result) {
  const Shape& shape = result.shape.value();
  if (is_among(node,
               " concat expand_to flatten reshape reshape_to slice slice_by squeeze take transpose"
               " unsqueeze ")) {
    return moved_formulas(*this, node);
  }
  if (is_among(node, " cast ") && result.dtype == STW_I64) return formulas(node.inputs[0]);
  if (is_among(node, " prod ") && shape.count() == 1)
    return product_formula(formulas(node.inputs[0]));
  if (is_among(node, " shape_of ")) {
    const Operands in = {node, types_};
    std::vector<SizeFormula> sizes;
    for (const int64_t size :
         sizes_between(in[0].shape.value(), in.integer("start"), in.integer("stop"))) {
      sizes.push_back(size_formula(size));
    }
    return sizes;
  }
  // In the order of their codes.
  constexpr std::string_view kOperators[] = {
      "add",     "subtract", "multiply", "truncated_divide", "remainder", "minimum",
      "maximum", "equal",    "where"};
  const auto* found = std::ranges::find(kOperators, node.op->name);
  if (found == std::end(kOperators)) return {};
  const auto code = static_cast<SizeStep::Code>(SizeStep::kAdd + (found - kOperators));
  return computed_formulas(*this, node, code, shape);
}

}  // namespace stw::graph
