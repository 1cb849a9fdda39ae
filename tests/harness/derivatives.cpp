#include "harness/derivatives.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests {
namespace {

// A dot product, with the size that its terms would give it if none cancelled by design.
struct Slope {
  void add(const Values& first, const Values& second, double factor = 1) {
    for (size_t i = 0; i < first.size(); ++i) {
      const double term = first[i] * second[i] * factor;
      sum += term;
      squares += term * term;
    }
  }

  double sum = 0;
  double squares = 0;
};

void require_agreement(const std::string& name, const Slope& actual, const Slope& expected,
                       double precision) {
  const double size = 1 + std::sqrt(actual.squares) + std::sqrt(expected.squares);
  if (std::isfinite(size) && std::abs(actual.sum - expected.sum) <= precision * size) return;
  throw Mismatch(name + " has slope " + std::to_string(actual.sum) +
                 " along a random direction, but finite differences give " +
                 std::to_string(expected.sum));
}

Array direction(Draw& draw, const Shape& shape) { return draw.reals(STW_F64, shape, -1, 1); }

void nudge(Array& array, const Array& along, double step) {
  if (array.before_nudge.empty()) array.before_nudge = array.values;
  for (int64_t i = 0; i < array.size(); ++i) array[i] += step * along[i];
}

// The reference's first result at `inputs` nudged one way, less that at the other.
Values difference(const Case& example, const Arrays& inputs, int64_t input, const Array& along,
                  double step) {
  Arrays moved = inputs;
  nudge(moved[input], along, step);
  Values change = std::move(example.expected(moved)[0].values);
  nudge(moved[input], along, -2 * step);
  const Values behind = std::move(example.expected(moved)[0].values);
  for (size_t i = 0; i < change.size(); ++i) {
    // What is not finite here is a constant: the mean of nothing, or a place that top_k left empty.
    change[i] = std::isfinite(change[i]) ? change[i] - behind[i] : 0;
  }
  return change;
}

// The call in f64, recorded, with every differentiable input a parameter.
struct WideCall {
  WideCall(const Context& context, const Case& example, Array output_grad) {
    Operands operands{context, {}};
    for (Array input : example.inputs) {
      if (example.has_f64_form && is_float(input.dtype)) input.dtype = STW_F64;
      operands.tensors.push_back(upload(context, input));
    }
    for (const int64_t input : example.differentiable) {
      parameters.push_back(parameter(context, operands[input]));
    }
    output = example.call(operands)[0];
    output_grad.dtype = output.dtype();
    seed = upload(context, output_grad);
  }

  Tensors parameters;
  Tensor output;
  Tensor seed;
};

// A gradient is built from several operators, each of which rounds.
Tolerance gradient_tolerance(const Array& gradient, const Case& example, const Array& output_grad) {
  int64_t most_elements = output_grad.size();
  for (const Array& input : example.inputs) most_elements = std::max(most_elements, input.size());
  double size = std::sqrt(1.0 + static_cast<double>(most_elements) /
                                    static_cast<double>(std::max<int64_t>(gradient.size(), 1)));
  for (const double value : gradient.values) size = std::max(size, std::abs(value));
  // A large element is a long sum, whose terms may be equal and then all round one way.
  const double roundings = is_half(gradient.dtype) ? 3 : 256 + 32 * size;
  return {size * epsilon(gradient.dtype) * roundings, 0};
}

}  // namespace

bool has_derivatives(const Case& example, const Array& output) {
  if (example.differentiable.empty() || !is_float(output.dtype)) return false;
  const auto tame = [](double value) { return std::abs(value) <= 100; };
  return std::ranges::all_of(example.differentiable, [&](int64_t i) {
    return is_float(example.inputs[i].dtype) && std::ranges::all_of(example.inputs[i].values, tame);
  });
}

std::vector<Expectation> checked_gradients(const Context& context, const Case& example,
                                           const Array& output_grad, Draw& draw) {
  constexpr double kStep = 4e-6;
  const WideCall wide(context, example, output_grad);
  const Tensors gradients = grad(context, wide.output, wide.parameters, wide.seed);
  std::vector<Expectation> checked;
  for (size_t i = 0; i < gradients.size(); ++i) {
    const int64_t input = example.differentiable[i];
    const std::string name = "the gradient of input " + std::to_string(input);
    Array gradient = download(context, gradients[i]);
    if (gradient.shape != example.inputs[input].shape) {
      throw Mismatch(name + " is " + describe(gradient));
    }
    const Array along = direction(draw, gradient.shape);
    Slope actual;
    actual.add(gradient.values, along.values);
    Slope expected;
    expected.add(difference(example, example.inputs, input, along, kStep), output_grad.values,
                 0.5 / kStep);
    require_agreement(name + ", " + describe(gradient) + ", for " + describe(output_grad) + ",",
                      actual, expected, example.has_f64_form ? 1e-6 : 1e-4);

    gradient.dtype = example.inputs[input].dtype;
    const Tolerance tolerance = gradient_tolerance(gradient, example, output_grad);
    checked.push_back({name, std::move(gradient), tolerance});
  }
  return checked;
}

void check_second_derivatives(const Context& context, const Case& example, const Array& output_grad,
                              Draw& draw) {
  constexpr double kStep = 1e-4;
  const WideCall wide(context, example, output_grad);
  Tensors variables = wide.parameters;
  variables.push_back(parameter(context, wide.seed));
  Arrays moves;
  for (const Tensor& variable : variables) moves.push_back(direction(draw, variable.shape()));

  const Tensors gradients = grad(context, wide.output, wide.parameters, wide.seed, true);
  for (size_t i = 0; i < gradients.size(); ++i) {
    const int64_t input = example.differentiable[i];
    const Array along = draw.reals(gradients[i].dtype(), gradients[i].shape(), -1, 1);
    Slope actual;
    if (gradients[i].requires_grad()) {
      const Tensors seconds = grad(context, gradients[i], variables, upload(context, along));
      for (size_t j = 0; j < seconds.size(); ++j) {
        actual.add(download(context, seconds[j]).values, moves[j].values);
      }
    }
    Slope ends[2];
    for (const int end : {0, 1}) {
      const double step = end == 0 ? -kStep : kStep;
      Arrays inputs = example.inputs;
      for (size_t j = 0; j < gradients.size(); ++j) {
        nudge(inputs[example.differentiable[j]], moves[j], step);
      }
      Array seed = output_grad;
      nudge(seed, moves.back(), step);
      ends[end].add(difference(example, inputs, input, along, kStep), seed.values, 0.5 / kStep);
    }
    const Slope expected{(ends[1].sum - ends[0].sum) * 0.5 / kStep, ends[0].squares};
    require_agreement("the derivative of the gradient of input " + std::to_string(input), actual,
                      expected, std::max(1e-5, 16 * epsilon(wide.output.dtype())));
  }
}

}  // namespace strewn::tests
