#include "graph/size_formula.hpp"

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

// Bounds the work, and the depth of the stack.
constexpr size_t kMaxSteps = 48;

// As in the operators on tensors, integers wrap around and dividing by 0 gives 0.
int64_t evaluate(SizeStep::Code code, int64_t a, int64_t b) {
  const auto left = static_cast<uint64_t>(a);
  const auto right = static_cast<uint64_t>(b);
  switch (code) {
    case SizeStep::kAdd:
      return static_cast<int64_t>(left + right);
    case SizeStep::kSubtract:
      return static_cast<int64_t>(left - right);
    case SizeStep::kMultiply:
      return static_cast<int64_t>(left * right);
    case SizeStep::kDivide:
      return b == 0 || b == -1 ? static_cast<int64_t>(left * right) : a / b;
    case SizeStep::kRemainder: {
      const int64_t rest = b == 0 || b == -1 ? 0 : a % b;
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case SizeStep::kMinimum:
      return std::min(a, b);
    case SizeStep::kMaximum:
      return std::max(a, b);
    default:
      return a == b;
  }
}

// Whether it uses only sums, multiples, min and max.
bool is_piecewise_linear(const SizeFormula& formula) {
  std::vector<uint8_t> varies;  // of each entry of the stack
  for (const auto [code, argument] : formula) {
    if (code <= SizeStep::kSize) {
      varies.push_back(code == SizeStep::kSize);
      continue;
    }
    const bool second = varies.back() != 0;
    varies.pop_back();
    const bool linear =
        code == SizeStep::kMultiply
            ? !second || varies.back() == 0
            : code < SizeStep::kDivide || code == SizeStep::kMinimum || code == SizeStep::kMaximum;
    if (!linear) return false;
    varies.back() = true;
  }
  return true;
}

// `steps` holds codes and arguments in turn. A size is named after an input, and not a value.
Runner bind_extents(const Node& node, int64_t /*opset*/) {
  return [steps = std::get<std::vector<int64_t>>(*node.attributes.find("steps")),
          linear = Operands{node}.integer("linear") != 0](
             Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    if (!linear) context.pin_sizes();
    int64_t stack[kMaxFormulas + kMaxSteps] = {};
    int64_t* top = stack;
    for (size_t i = 0; i < steps.size(); i += 2) {
      const auto code = static_cast<SizeStep::Code>(steps[i]);
      if (code == SizeStep::kNumber) {
        *top++ = steps[i + 1];
      } else if (code == SizeStep::kSize) {
        const auto [input, axis] = NamedSize::of(steps[i + 1]);
        *top++ = inputs[input].shape()[axis];
      } else if (code == SizeStep::kWhere) {
        top -= 2;
        top[-1] = top[-1] != 0 ? top[0] : top[1];
      } else {
        --top;
        top[-1] = evaluate(code, top[-1], top[0]);
      }
    }
    if (!context.stream) {
      outputs[0] = ops::upload(context, STW_I64, {top - stack}, stack);
      return;
    }
    Context host;  // reading the list back from a device would wait for it
    outputs[0] = ops::upload(host, STW_I64, {top - stack}, stack);
  };
}

constexpr GraphOperator kExtents = graph_operator("extents", bind_extents);

}  // namespace

SizeFormula size_formula(int64_t size) {
  if (size == kUnknownSize) return {};
  return {{size >= 0 ? SizeStep::kNumber : SizeStep::kSize, size}};
}

int64_t as_size(const SizeFormula& formula) {
  if (formula.size() != 1) return kUnknownSize;
  return is_number(formula) ? std::max(formula[0].argument, kUnknownSize) : formula[0].argument;
}

SizeFormula combined(SizeStep::Code code, std::span<const SizeFormula> operands) {
  const SizeFormula& a = operands[0];
  const SizeFormula& b = operands[1];
  if (code == SizeStep::kWhere) {
    if (is_number(a)) return a[0].argument != 0 ? b : operands[2];
  } else if (is_number(a) && is_number(b)) {
    return number_formula(evaluate(code, a[0].argument, b[0].argument));
  } else if (code == SizeStep::kEqual && a.size() == 1 && is_number(b) && b[0].argument < 0) {
    return number_formula(0);  // no size is negative
  } else if (code == SizeStep::kMultiply && a == number_formula(1)) {
    return b;
  }
  SizeFormula formula;
  for (const SizeFormula& operand : operands) {
    if (operand.empty()) return {};
    for (const SizeStep& step : operand) formula.push_back(step);
  }
  formula.push_back({code});
  return formula.size() <= kMaxSteps ? formula : SizeFormula();
}

Node extents_node(std::span<const SizeFormula> formulas) {
  Node node{&kExtents};
  std::vector<int64_t> steps;
  for (const SizeFormula& formula : formulas) {
    for (auto [code, argument] : formula) {
      if (code == SizeStep::kSize) {
        const auto [value, axis] = NamedSize::of(argument);
        argument = NamedSize{static_cast<ValueId>(node.inputs.size()), axis}.size();
        node.inputs.push_back(value);
      }
      steps.push_back(code);
      steps.push_back(argument);
    }
  }
  node.attributes.set("steps", std::move(steps));
  node.attributes.set("linear", int64_t{std::ranges::all_of(formulas, is_piecewise_linear)});
  return node;
}

}  // namespace stw::graph
