#include "reference/normalization.hpp"

#include "harness/conform.hpp"

namespace strewn::tests {
namespace {

// Logits far from zero overflow a softmax that does not subtract their maximum.
Array logits(Trial& trial, const Shape& shape) {
  const double centre =
      is_half(trial.dtype) ? 0 : static_cast<double>(trial.among({0, 0, 95, -95}));
  return trial.reals(trial.dtype, shape, centre - 3, centre + 3);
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

TEST_CASE("log_softmax", "[log_softmax]") {
  conform(kFloatTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.any_axis();
    return Case{
        .settings = describe({{"axis", data.axis}}),
        .inputs = {logits(trial, data.shape)},
        .expected = [=](const Arrays& in) { return reference::log_softmax(in[0], data.axis); },
        .call = [=](const Operands& in) { return log_softmax(in.context, in[0], data.axis); },
        .rounding = {.terms = static_cast<double>(data.extent()),
                     .size = 4.0 / static_cast<double>(data.extent())},
        .differentiable = {0}};
  });
}

TEST_CASE("layer_norm", "[layer_norm]") {
  conform(kFloatTypes, [](Trial& trial) {
    const Shape shape = trial.any_shape(1);
    // A row of nearly equal values and a small epsilon would magnify any rounding.
    const LayerNormOptions options{shape.back() < 16 || trial.small() ? trial.real(0.2, 1) : 0.05};
    Case example{.settings = describe({{"epsilon", options.epsilon}}),
                 .inputs = {trial.values(trial.dtype, shape)},
                 .expected =
                     [=](const Arrays& in) {
                       return reference::layer_norm(in[0], in[1], in[2], options.epsilon);
                     },
                 .call =
                     [=](const Operands& in) {
                       return layer_norm(in.context, in[0], in[1], in[2], options);
                     },
                 .rounding = {.terms = 4, .size = 1},
                 .differentiable = {0}};
    for (const int64_t input : {1, 2}) {
      example.inputs.push_back(trial.one_in(3) ? Array()
                                               : trial.values(trial.dtype, {shape.back()}));
      if (!example.inputs[input].missing()) example.differentiable.push_back(input);
    }
    return example;
  });
}

TEST_CASE("l2_normalize", "[l2_normalize]") {
  conform(kFloatTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.any_axis();
    const L2NormalizeOptions options{trial.real(0.3, 1)};
    return Case{
        .settings = describe({{"axis", data.axis}, {"epsilon", options.epsilon}}),
        .inputs = {trial.values(trial.dtype, data.shape)},
        .expected =
            [=](const Arrays& in) {
              return reference::l2_normalize(in[0], data.axis, options.epsilon);
            },
        .call =
            [=](const Operands& in) { return l2_normalize(in.context, in[0], data.axis, options); },
        .rounding = {.terms = static_cast<double>(data.extent()), .size = 0},
        .differentiable = {0}};
  });
}

TEST_CASE("cross_entropy", "[cross_entropy]") {
  conform(kFloatTypes, [](Trial& trial) {
    const Shape rows = trial.small() ? trial.shape(trial.below(3)) : Shape{trial.rows};
    const int64_t classes = std::max<int64_t>(trial.width, 1);
    const int64_t ignored = trial.one_in(2) ? trial.below(classes) : -100;
    const CrossEntropyOptions options{
        trial.among({STW_REDUCE_NONE, STW_REDUCE_SUM, STW_REDUCE_MEAN}),
        trial.one_in(2) ? trial.real(0, 1) : 0, ignored + trial.base};
    // A loss near 0 is the difference of two numbers of the logits' size.
    Rounding rounding =
        options.reduce == STW_REDUCE_NONE ? sum_of(1) : sum_of(size_of(rows), options.reduce);
    rounding.size *= 32;
    return Case{
        .settings = describe(
            {{"reduce", options.reduce}, {"smoothing", options.smoothing}, {"ignored", ignored}}),
        .inputs = {logits(trial, joined(rows, {classes})), trial.ids(rows, classes),
                   trial.one_in(2) ? trial.reals(trial.dtype, {classes}, 0.5, 1.5) : Array()},
        .expected =
            [=](const Arrays& in) {
              return reference::cross_entropy(in[0], in[1], in[2],
                                              {options.reduce, options.smoothing, ignored});
            },
        .call =
            [=](const Operands& in) {
              return cross_entropy(in.context, in[0], in[1], in[2], options);
            },
        .rounding = rounding,
        .differentiable = {0},
        .bound = {1, "labels", {classes}}};
  });
}

}  // namespace
}  // namespace strewn::tests
