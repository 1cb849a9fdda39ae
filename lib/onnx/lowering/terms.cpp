#include "onnx/lowering/terms.hpp"

#include "onnx/operators/call.hpp"

namespace stw::graph::onnx {
namespace {

// Bounds the work, and the depth of the stack.
constexpr size_t kMaxSteps = 48;

// As the operators on tensors have it: integers wrap, and dividing by 0 gives 0.
int64_t apply(Step::Code code, int64_t a, int64_t b) {
  const auto left = static_cast<uint64_t>(a);
  const auto right = static_cast<uint64_t>(b);
  switch (code) {
    case Step::kAdd:
      return static_cast<int64_t>(left + right);
    case Step::kSubtract:
      return static_cast<int64_t>(left - right);
    case Step::kMultiply:
      return static_cast<int64_t>(left * right);
    case Step::kDivide:
      return b == 0 || b == -1 ? static_cast<int64_t>(left * right) : a / b;
    case Step::kRemainder: {
      const int64_t rest = b == 0 || b == -1 ? 0 : a % b;
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case Step::kMinimum:
      return std::min(a, b);
    case Step::kMaximum:
      return std::max(a, b);
    default:
      return a == b;
  }
}

// `steps` holds codes and arguments in turn. A size's argument names an input, not a value.
Runner bind_dims(const Node& node, int64_t /*opset*/) {
  return [steps = *find_attribute<std::vector<int64_t>>(node.attributes, "steps")](
             Context& /*context*/, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    int64_t stack[kMaxTerms + kMaxSteps] = {};
    int64_t* top = stack;
    for (size_t i = 0; i < steps.size(); i += 2) {
      const auto code = static_cast<Step::Code>(steps[i]);
      const int64_t argument = steps[i + 1];
      if (code == Step::kNumber) {
        *top++ = argument;
      } else if (code == Step::kDim) {
        *top++ = inputs[argument / STW_MAX_NDIM].shape()[argument % STW_MAX_NDIM];
      } else if (code == Step::kWhere) {
        top -= 2;
        top[-1] = top[-1] != 0 ? top[0] : top[1];
      } else {
        --top;
        top[-1] = apply(code, top[-1], top[0]);
      }
    }
    outputs[0] = Tensor::allocate(nullptr, STW_I64, {top - stack});
    std::copy(stack, top, outputs[0].data<int64_t>());
  };
}

constexpr Operator kDims = {Domain::kFused, "extents", bind_dims};

}  // namespace

Term combined(Step::Code code, std::span<const Term> operands) {
  const Term& a = operands[0];
  const Term& b = operands[1];
  if (code == Step::kWhere) {
    if (is_number(a)) return a[0].argument != 0 ? b : operands[2];
  } else if (is_number(a) && is_number(b)) {
    return {{Step::kNumber, apply(code, a[0].argument, b[0].argument)}};
  } else if (code == Step::kEqual && a.size() == 1 && is_number(b) && b[0].argument < 0) {
    return {{Step::kNumber, 0}};  // no size is negative
  }
  Term term;
  for (const Term& operand : operands) {
    if (operand.empty()) return {};
    for (const Step& step : operand) term.push_back(step);
  }
  term.push_back({code});
  return term.size() <= kMaxSteps ? term : Term();
}

Node dims_node(std::span<const Term> terms, ValueId output) {
  Node node{&kDims};
  std::vector<int64_t> steps;
  for (const Term& term : terms) {
    for (auto [code, argument] : term) {
      if (code == Step::kDim) {
        node.inputs.push_back(static_cast<ValueId>(argument / STW_MAX_NDIM));
        argument = (std::ssize(node.inputs) - 1) * STW_MAX_NDIM + argument % STW_MAX_NDIM;
      }
      steps.push_back(code);
      steps.push_back(argument);
    }
  }
  node.outputs.push_back(output);
  node.attributes.set("steps", std::move(steps));
  return node;
}

}  // namespace stw::graph::onnx
