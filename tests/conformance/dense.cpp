#include "reference/dense.hpp"

#include <cmath>

#include "harness/conform.hpp"

namespace strewn::tests {
namespace {

using Binary = Tensor (*)(const Context&, const Tensor&, const Tensor&);

Case arithmetic_case(Trial& trial, Binary call, reference::Arithmetic arithmetic) {
  const Shape shape = trial.any_shape();
  const auto operand = [&] {
    const Shape own = trial.one_in(2) ? shape : trial.broadcastable(shape);
    const bool wraps = stw_dtype_size(trial.dtype) == 1;
    return wraps ? trial.extremes(trial.dtype, own) : trial.values(trial.dtype, own);
  };
  return {
      .inputs = {operand(), operand()},
      .expected = [=](const Arrays& in) { return reference::combine(in[0], in[1], arithmetic); },
      .call = [=](const Operands& in) { return call(in.context, in[0], in[1]); },
      .rounding = {.terms = 1, .size = 0},
      .differentiable = {0, 1}};
}

Case reduction_case(Trial& trial, stw_reduce reduce) {
  const Shape shape = trial.any_shape();
  const int64_t ndim = std::ssize(shape);
  const Array order = trial.permutations({ndim});
  Axes axes(trial.between(0, ndim));
  int64_t terms = axes.empty() ? size_of(shape) : 1;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    axes[i] = order.index(i) - (trial.one_in(2) ? ndim : 0);
    terms *= shape[order.index(i)];
  }
  const ReductionOptions options{.keep_axes = trial.one_in(2)};
  const auto call = reduce == STW_REDUCE_SUM ? sum : mean;
  return {.settings = "axes " + shape_text(axes) + (options.keep_axes ? ", kept" : ""),
          .inputs = {trial.values(trial.dtype, shape)},
          .expected =
              [=](const Arrays& in) {
                return reference::reduce_axes(in[0], axes, options.keep_axes, reduce);
              },
          .call = [=](const Operands& in) { return call(in.context, in[0], axes, options); },
          .rounding = sum_of(terms, reduce),
          .differentiable = {0}};
}

// The rows, depth and columns of a product. The trial's width falls on any of the three.
std::array<int64_t, 3> product_extents(Trial& trial) {
  std::array extents{trial.rows, trial.count, trial.width};
  if (trial.scale == Scale::kLarge) {
    constexpr int64_t kMultiplications = 5'000'000;
    extents[0] = std::clamp<int64_t>(trial.rows, 1, 1'100);
    extents[1] = std::min<int64_t>(kMultiplications / (extents[0] * trial.width), 150);
  }
  std::rotate(extents.begin(), extents.begin() + trial.below(3), extents.end());
  return extents;
}

// Logits far from zero overflow a softmax that does not subtract their maximum.
Array logits(Trial& trial, const Shape& shape) {
  const double centre =
      is_half(trial.dtype) ? 0 : static_cast<double>(trial.among({0, 0, 95, -95}));
  return trial.reals(trial.dtype, shape, centre - 3, centre + 3);
}

TEST_CASE("add", "[add]") {
  conform(kNumericTypes, [](Trial& trial) {
    return arithmetic_case(trial, add, [](double a, double b) { return a + b; });
  });
}

TEST_CASE("subtract", "[subtract]") {
  conform(kNumericTypes, [](Trial& trial) {
    return arithmetic_case(trial, subtract, [](double a, double b) { return a - b; });
  });
}

TEST_CASE("multiply", "[multiply]") {
  conform(kNumericTypes, [](Trial& trial) {
    return arithmetic_case(trial, multiply, [](double a, double b) { return a * b; });
  });
}

TEST_CASE("divide", "[divide]") {
  conform(kFloatTypes, [](Trial& trial) {
    Case example = arithmetic_case(trial, divide, [](double a, double b) { return a / b; });
    for (double& divisor : example.inputs[1].values) {
      divisor = round_to(trial.dtype, divisor + std::copysign(0.75, divisor));
    }
    return example;
  });
}

TEST_CASE("relu", "[relu]") {
  conform(kFloatTypes, [](Trial& trial) {
    return Case{.inputs = {trial.comparable(trial.dtype, trial.any_shape())},
                .expected = [](const Arrays& in) { return reference::relu(in[0]); },
                .call = [](const Operands& in) { return relu(in.context, in[0]); },
                .rounding = {.terms = 1, .size = 0},
                .differentiable = {0}};
  });
}

TEST_CASE("sum", "[sum]") {
  conform(kAllTypes, [](Trial& trial) { return reduction_case(trial, STW_REDUCE_SUM); });
}

TEST_CASE("mean", "[mean]") {
  conform(kFloatTypes, [](Trial& trial) { return reduction_case(trial, STW_REDUCE_MEAN); });
}

TEST_CASE("matmul", "[matmul]") {
  conform(kFloatTypes, [](Trial& trial) {
    const auto [rows, depth, columns] = product_extents(trial);
    const Shape batch = trial.small() ? trial.shape(trial.below(3)) : Shape(trial.one_in(4), 2);
    const auto operand = [&](const Shape& matrix, int64_t length) {
      const Shape shape = joined(trial.broadcastable(batch), matrix);
      return trial.values(trial.dtype, trial.one_in(6) ? Shape{length} : shape);
    };
    return Case{.inputs = {operand({rows, depth}, depth), operand({depth, columns}, depth)},
                .expected = [](const Arrays& in) { return reference::matmul(in[0], in[1]); },
                .call = [](const Operands& in) { return matmul(in.context, in[0], in[1]); },
                .rounding = sum_of(depth),
                .differentiable = {0, 1}};
  });
}

TEST_CASE("linear", "[linear]") {
  conform(kFloatTypes, [](Trial& trial) {
    const auto [rows, inputs, outputs] = product_extents(trial);
    const Shape leading = trial.small() ? trial.shape(trial.below(4)) : Shape{rows};
    const bool biased = !trial.one_in(3);
    return Case{
        .inputs = {trial.values(trial.dtype, joined(leading, {inputs})),
                   trial.values(trial.dtype, {outputs, inputs}),
                   biased ? trial.values(trial.dtype, {outputs}) : Array()},
        .expected = [](const Arrays& in) { return reference::linear(in[0], in[1], in[2]); },
        .call = [](const Operands& in) { return linear(in.context, in[0], in[1], in[2]); },
        .into = [](const Operands& in,
                   const Tensor& out) { linear_into(in.context, in[0], in[1], in[2], out); },
        .rounding = sum_of(inputs),
        .differentiable = biased ? Shape{0, 1, 2} : Shape{0, 1}};
  });
}

TEST_CASE("softmax", "[softmax]") {
  conform(kFloatTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.any_axis();
    return Case{.settings = describe({{"axis", data.axis}}),
                .inputs = {logits(trial, data.shape)},
                .expected = [=](const Arrays& in) { return reference::softmax(in[0], data.axis); },
                .call = [=](const Operands& in) { return softmax(in.context, in[0], data.axis); },
                .rounding = {.terms = static_cast<double>(data.extent()), .size = 0},
                .differentiable = {0}};
  });
}

TEST_CASE("cross_entropy", "[cross_entropy]") {
  conform(kFloatTypes, [](Trial& trial) {
    const Shape rows = trial.small() ? trial.shape(trial.below(3)) : Shape{trial.rows};
    const int64_t classes = std::max<int64_t>(trial.width, 1);
    const CrossEntropyOptions options{
        trial.among({STW_REDUCE_NONE, STW_REDUCE_SUM, STW_REDUCE_MEAN})};
    // A loss near 0 is the difference of two numbers of the logits' size.
    Rounding rounding =
        options.reduce == STW_REDUCE_NONE ? sum_of(1) : sum_of(size_of(rows), options.reduce);
    rounding.size *= 32;
    return Case{
        .settings = describe({{"reduce", options.reduce}}),
        .inputs = {logits(trial, joined(rows, {classes})), trial.ids(rows, classes)},
        .expected =
            [=](const Arrays& in) {
              return reference::cross_entropy(in[0], in[1], options.reduce);
            },
        .call =
            [=](const Operands& in) { return cross_entropy(in.context, in[0], in[1], options); },
        .rounding = rounding,
        .differentiable = {0},
        .bound = {1, "labels", {classes}}};
  });
}

}  // namespace
}  // namespace strewn::tests
