#include <cmath>

#include "harness/conform.hpp"
#include "reference/dense.hpp"

namespace strewn::tests {
namespace {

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
    const LinearOptions options{
        trial.one_in(2) ? 0 : trial.between(STW_ACTIVATION_RELU, STW_ACTIVATION_GELU)};
    // Sums of sixteenths are exact, so that every type agrees on which side of 0 they fall.
    const auto operand = [&](const Shape& shape) {
      if (options.activation == STW_ACTIVATION_NONE) return trial.values(trial.dtype, shape);
      Array array = trial.integers(trial.dtype, shape, -2, 2);
      for (double& value : array.values) value /= 4;
      return array;
    };
    return Case{
        .settings = describe({{"activation", options.activation}}),
        .inputs = {operand(joined(leading, {inputs})), operand({outputs, inputs}),
                   biased ? operand({outputs}) : Array()},
        .expected =
            [=](const Arrays& in) {
              return reference::linear(in[0], in[1], in[2], options.activation);
            },
        .call =
            [=](const Operands& in) { return linear(in.context, in[0], in[1], in[2], options); },
        .into =
            [=](const Operands& in, const Tensor& out) {
              linear_into(in.context, in[0], in[1], in[2], out, options);
            },
        .rounding = sum_of(inputs),
        .differentiable = biased ? Shape{0, 1, 2} : Shape{0, 1}};
  });
}

TEST_CASE("row_dots", "[row_dots]") {
  conform(kFloatTypes, [](Trial& trial) {
    const Shape rows = trial.small() ? trial.shape(trial.below(4)) : Shape{trial.rows};
    const auto operand = [&] {
      return trial.values(
          trial.dtype, joined(trial.one_in(3) ? trial.broadcastable(rows) : rows, {trial.width}));
    };
    return Case{.inputs = {operand(), operand()},
                .expected =
                    [](const Arrays& in) {
                      const Array terms = reference::combine(
                          in[0], in[1], [](double a, double b) { return a * b; });
                      return reference::reduce_axes(terms, {-1}, false, STW_REDUCE_SUM);
                    },
                .call = [](const Operands& in) { return row_dots(in.context, in[0], in[1]); },
                .rounding = sum_of(trial.width),
                .differentiable = {0, 1}};
  });
}

TEST_CASE("attention", "[attention]") {
  conform(kFloatTypes, [](Trial& trial) {
    const auto length = [&] { return trial.small() ? trial.below(5) : trial.between(1, 140); };
    const int64_t queries = length(), keys = length();
    const int64_t width = trial.width, outputs = trial.small() ? length() : trial.between(1, 40);
    const Shape heads = trial.small() ? trial.shape(trial.below(3)) : Shape{2};
    const auto operand = [&](const Shape& matrix) {
      return trial.values(trial.dtype, joined(trial.broadcastable(heads), matrix));
    };
    const auto scores = [&] { return trial.broadcastable(joined(heads, {queries, keys})); };
    // Runs of hidden keys at either end are what the kernel skips.
    Array mask = trial.one_in(2) ? trial.integers(STW_BOOL, scores(), 0, 1) : Array();
    if (!mask.missing() && mask.ndim() > 0 && mask.size() > 0) {
      const int64_t count = mask.shape.back();
      const int64_t first = trial.below(count), last = trial.between(first, count);
      for (int64_t i = 0; i < mask.size(); ++i) mask[i] *= i % count >= first && i % count <= last;
    }
    const bool biased = trial.one_in(2);
    const AttentionOptions options{trial.one_in(2) ? 0 : -0.125, trial.one_in(3)};
    const double scale = options.scale != 0
                             ? options.scale
                             : 1 / std::sqrt(std::max<double>(1, static_cast<double>(width)));
    return Case{
        .settings = describe({{"scale", options.scale}, {"causal", options.causal}}),
        .inputs = {operand({queries, width}), operand({keys, width}), operand({keys, outputs}),
                   mask, biased ? trial.values(trial.dtype, scores()) : Array()},
        .expected =
            [=](const Arrays& in) {
              return reference::attention(in[0], in[1], in[2], in[3], in[4], scale, options.causal);
            },
        .call =
            [=](const Operands& in) {
              return attention(in.context, in[0], in[1], in[2], in[3], in[4], options);
            },
        .rounding = sum_of(width + keys + 8),
        .differentiable = biased ? Shape{0, 1, 2, 4} : Shape{0, 1, 2}};
  });
}

TEST_CASE("pairwise_dots", "[pairwise_dots]") {
  conform(kFloatTypes, [](Trial& trial) {
    const int64_t rows = trial.small() ? trial.below(6) : trial.between(2, 27);
    const Shape batch =
        trial.small() ? trial.shape(trial.below(3)) : Shape{trial.rows / rows / 4 + 1};
    const PairwiseDotsOptions options{trial.one_in(2)};
    return Case{
        .settings = describe({{"self", options.include_self}}),
        .inputs = {trial.values(trial.dtype, joined(batch, {rows, trial.width}))},
        .expected =
            [=](const Arrays& in) { return reference::pairwise_dots(in[0], options.include_self); },
        .call = [=](const Operands& in) { return pairwise_dots(in.context, in[0], options); },
        .rounding = sum_of(trial.width),
        .differentiable = {0}};
  });
}

}  // namespace
}  // namespace strewn::tests
