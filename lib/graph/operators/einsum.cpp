// Einsum, as one matrix product for each operand after the first.

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

// The axes that an ellipsis stands for take the last of these as their labels.
constexpr std::string_view kBroadcastLabels = "01234567";
static_assert(kBroadcastLabels.size() == STW_MAX_NDIM);

struct Factor {
  Tensor tensor;
  std::string labels;  // one for each axis
};

bool has(std::string_view labels, char label) {
  return labels.find(label) != std::string_view::npos;
}

// Those of `labels` that are among `others`, or that are not.
std::string filtered(std::string_view labels, std::string_view others, bool among) {
  std::string kept;
  for (const char label : labels) {
    if (has(others, label) == among) kept += label;
  }
  return kept;
}

Axes axes_of(const Factor& operand, std::string_view labels) {
  Axes axes;
  for (const char label : labels) axes.push_back(static_cast<int64_t>(operand.labels.find(label)));
  return axes;
}

Shape dims_of(const Factor& operand, std::string_view labels) {
  Shape shape;
  for (const int64_t axis : axes_of(operand, labels)) shape.push_back(operand.tensor.shape()[axis]);
  return shape;
}

void keep_diagonals(Context& context, Factor& operand) {
  for (size_t axis = operand.labels.size(); axis-- > 0;) {
    const auto first = static_cast<int64_t>(operand.labels.find(operand.labels[axis]));
    const auto second = static_cast<int64_t>(axis);
    if (first == second) continue;
    const Shape shape = operand.tensor.shape();
    ops::require_shape(operand.tensor, shape.with(second, shape[first]), "inputs");
    const Tensor places = ops::reshape(context, ops::positions(context, shape[first]),
                                       Shape::filled(shape.ndim(), 1).with(first, shape[first]));
    const Tensor diagonal = ops::take_along_axis(context, operand.tensor, places, second);
    operand.tensor = ops::reshape(context, diagonal,
                                  shape.part(0, second) + shape.part(second + 1, shape.ndim()));
    operand.labels.erase(axis, 1);
  }
}

void sum_all_but(Context& context, Factor& operand, std::string_view needed) {
  const Axes axes = axes_of(operand, filtered(operand.labels, needed, false));
  if (axes.ndim() == 0) return;
  operand = {ops::as_type(context, ops::sum(context, operand.tensor, axes), operand.tensor.dtype()),
             filtered(operand.labels, needed, true)};
}

Factor contract(Context& context, Factor a, Factor b, const std::string& needed) {
  sum_all_but(context, a, needed + b.labels);
  sum_all_but(context, b, needed + a.labels);
  const std::string shared = filtered(a.labels, b.labels, true);
  const std::string batch = filtered(shared, needed, true);
  const std::string inner = filtered(shared, needed, false);
  const std::string left = filtered(a.labels, shared, false);
  const std::string right = filtered(b.labels, shared, false);
  const Shape depth = broadcast(dims_of(a, inner), dims_of(b, inner));
  const auto matrices = [&](const Factor& operand, const std::string& own) {
    const Shape front = dims_of(operand, batch);
    const Shape rows = dims_of(operand, own);
    const Tensor ordered =
        ops::transpose(context, operand.tensor, axes_of(operand, batch + own + inner));
    return ops::reshape(context, ops::expand(context, ordered, front + rows + depth),
                        front + Shape{rows.count(), depth.count()});
  };
  const Tensor columns = matrices(b, right);
  const Tensor product =
      ops::matmul(context, matrices(a, left),
                  ops::swap_axes(context, columns, columns.ndim() - 2, columns.ndim() - 1));
  const Shape shape =
      product.shape().part(0, product.ndim() - 2) + dims_of(a, left) + dims_of(b, right);
  return {ops::reshape(context, product, shape), batch + left + right};
}

[[noreturn]] void fail_equation(std::string_view equation) {
  fail(STW_ERROR_ARGUMENT, "equation", "the equation \"", equation, "\" does not fit its inputs");
}

// One term's labels, where an ellipsis stands for `spread` axes.
std::string labels_of(std::string_view term, int64_t spread, std::string_view equation) {
  std::string labels(term);
  const size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  if (spread < 0 || !std::ranges::all_of(labels, [](char c) { return c >= 'A' && c <= 'z'; })) {
    fail_equation(equation);
  }
  if (dots != std::string::npos)
    labels.insert(dots, kBroadcastLabels.substr(STW_MAX_NDIM - spread));
  return labels;
}

Tensor einsum(Context& context, std::span<const Tensor> inputs, const std::string& equation) {
  const size_t arrow = equation.find("->");
  const std::string terms = equation.substr(0, arrow);
  if (std::ranges::count(terms, ',') + 1 != std::ssize(inputs)) fail_equation(equation);

  std::vector<Factor> operands;
  std::string all;
  int64_t widest = 0;
  size_t start = 0;
  for (const Tensor& input : inputs) {
    const std::string term = terms.substr(start, terms.find(',', start) - start);
    start += term.size() + 1;
    const int64_t spread = input.ndim() - std::ssize(filtered(term, ".", false));
    widest = std::max(widest, spread);
    all +=
        operands.emplace_back(Factor{on_device(context, input), labels_of(term, spread, equation)})
            .labels;
    if (std::ssize(operands.back().labels) != input.ndim()) fail_equation(equation);
    keep_diagonals(context, operands.back());
  }

  std::string result =
      labels_of(arrow == std::string::npos ? "..." : equation.substr(arrow + 2), widest, equation);
  for (char label = 'A'; arrow == std::string::npos && label <= 'z'; ++label) {
    if (std::ranges::count(all, label) == 1) result += label;
  }
  if (!filtered(result, all, false).empty()) fail_equation(equation);

  Factor product = operands[0];
  for (size_t next = 1; next < operands.size(); ++next) {
    std::string needed = result;
    for (size_t later = next + 1; later < operands.size(); ++later)
      needed += operands[later].labels;
    product = contract(context, product, operands[next], needed);
  }
  sum_all_but(context, product, result);
  return ops::transpose(context, product.tensor, axes_of(product, result));
}

Runner bind_einsum(const Node& node, int64_t /*opset*/) {
  return
      [equation = filtered(std::get<std::string>(*node.attributes.find("equation")), " ", false)](
          Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
        outputs[0] = einsum(context, inputs, equation);
      };
}

Type einsum_type(const KnownOperands& in, size_t /*output*/) { return {in[0].dtype}; }

constexpr GraphOperator kEinsumOperators[] = {
    graph_operator("einsum", bind_einsum, einsum_type, kView)};

}  // namespace

std::span<const GraphOperator> einsum_operators() { return kEinsumOperators; }

}  // namespace stw::graph
