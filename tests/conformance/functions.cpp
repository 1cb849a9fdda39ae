// Functions of one input.

#include <cmath>
#include <numbers>

#include "harness/conform.hpp"
#include "reference/dense.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

using Unary = std::function<Tensor(const Context&, const Tensor&)>;

// Where gradients are checked, and the size of the errors that do not shrink with the result.
struct Domain {
  double low, high, size;
};
constexpr double kRelative = 1e-30;  // leaves room for subnormal results to be 0

// One case in three draws from all numbers, the infinities and NaN among them.
void conform_smooth(const Unary& call, double (*formula)(double), Domain domain) {
  conform(kFloatTypes, [=](Trial& trial) {
    const Shape shape = trial.any_shape();
    const int64_t kind = trial.below(6);
    return Case{.inputs = {kind == 0   ? trial.extremes(trial.dtype, shape)
                           : kind == 1 ? trial.reals(trial.dtype, shape, -110, 110)
                                       : trial.reals(trial.dtype, shape, domain.low, domain.high)},
                .expected =
                    [=](const Arrays& in) {
                      return reference::each(in[0], [=](double x, double) { return formula(x); });
                    },
                .call = [=](const Operands& in) { return call(in.context, in[0]); },
                .rounding = {.terms = 1, .size = domain.size},
                .differentiable = Shape(kind > 1, 0)};
  });
}

// `formula` also gets the value before any nudge, which picks the piece.
Case piecewise_case(Trial& trial, const Unary& call, const reference::Piecewise& formula) {
  Array data = trial.comparable(trial.dtype, trial.any_shape());
  return {.inputs = {trial.dtype == STW_I64 || trial.dtype == STW_U32
                         ? trial.values(trial.dtype, data.shape)
                         : data},
          .expected = [=](const Arrays& in) { return reference::each(in[0], formula); },
          .call = [=](const Operands& in) { return call(in.context, in[0]); },
          .rounding = {.terms = 1, .size = kRelative},
          .differentiable = {0}};
}

void conform_steps(std::span<const stw_dtype> types, const Unary& call, double (*formula)(double)) {
  conform(types, [=](Trial& trial) {
    Case example = piecewise_case(trial, call, [=](double x, double) { return formula(x); });
    if (is_float(trial.dtype) && trial.one_in(2)) {
      example.inputs[0] = trial.integers(trial.dtype, example.inputs[0].shape, -20, 20);
      for (double& value : example.inputs[0].values) value /= 4;
    }
    example.rounding = {};
    example.differentiable = {};
    return example;
  });
}

TEST_CASE("square", "[square]") {
  conform_smooth(square, [](double x) { return x * x; }, {-2, 2, kRelative});
}

TEST_CASE("sqrt", "[sqrt]") {
  conform_smooth(sqrt, [](double x) { return std::sqrt(x); }, {0.5, 4, kRelative});
}

TEST_CASE("reciprocal", "[reciprocal]") {
  conform_smooth(reciprocal, [](double x) { return 1 / x; }, {0.5, 4, kRelative});
}

TEST_CASE("exp", "[exp]") {
  conform_smooth(exp, [](double x) { return std::exp(x); }, {-3, 1.5, kRelative});
}

TEST_CASE("expm1", "[expm1]") {
  conform_smooth(expm1, [](double x) { return std::expm1(x); }, {-2, 1, kRelative});
}

TEST_CASE("log", "[log]") {
  conform_smooth(log, [](double x) { return std::log(x); }, {0.5, 4, kRelative});
}

TEST_CASE("log1p", "[log1p]") {
  conform_smooth(log1p, [](double x) { return std::log1p(x); }, {-0.5, 3, kRelative});
}

TEST_CASE("sin", "[sin]") {
  conform_smooth(sin, [](double x) { return std::sin(x); }, {-7, 7, 0.1});
}

TEST_CASE("cos", "[cos]") {
  conform_smooth(cos, [](double x) { return std::cos(x); }, {-7, 7, 0.1});
}

TEST_CASE("tan", "[tan]") {
  conform_smooth(tan, [](double x) { return std::tan(x); }, {-1.3, 1.3, kRelative});
}

TEST_CASE("erf", "[erf]") {
  conform_smooth(erf, [](double x) { return std::erf(x); }, {-3, 3, kRelative});
}

TEST_CASE("sigmoid", "[sigmoid]") {
  conform_smooth(sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, {-6, 6, kRelative});
}

TEST_CASE("tanh", "[tanh]") {
  conform_smooth(tanh, [](double x) { return std::tanh(x); }, {-4, 4, kRelative});
}

TEST_CASE("softplus", "[softplus]") {
  conform_smooth(softplus, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); },
                 {-6, 6, kRelative});
}

TEST_CASE("gelu", "[gelu]") {
  conform_smooth([](const Context& context, const Tensor& data) { return gelu(context, data); },
                 [](double x) { return x * (std::erfc(-x / std::numbers::sqrt2) / 2); },
                 {-4, 4, 0.1});
}

TEST_CASE_METHOD(DeviceFixture, "gelu keeps its digits far below zero", "[gelu]") {
  const Tensor data = range(context, STW_F32, -12.5, 0, 1. / 64);
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    const Values inputs = values(data), results = values(gelu(context, data));
    double worst = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double x = inputs[i], exact = x * std::erfc(-x / std::numbers::sqrt2) / 2;
      // Rounding x alone would change the result by x^2 times as much.
      worst = std::max(worst, std::abs(results[i] / exact - 1) / (4 + x * x));
    }
    CAPTURE(implementation.name());
    CHECK(worst < 0x1p-22);
  }
}

TEST_CASE("gelu by tanh", "[gelu]") {
  conform_smooth(
      [](const Context& context, const Tensor& data) {
        return gelu(context, data, {.approximate = true});
      },
      [](double x) {
        return x *
               ((1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2);
      },
      {-4, 4, 1});
}

TEST_CASE("relu", "[relu]") {
  conform(kFloatTypes, [](Trial& trial) {
    return piecewise_case(trial, relu, [](double x, double steady) { return steady <= 0 ? 0 : x; });
  });
}

TEST_CASE("leaky_relu", "[leaky_relu]") {
  conform(kFloatTypes, [](Trial& trial) {
    const double slope = trial.real(-1, 1);
    return piecewise_case(
        trial,
        [=](const Context& context, const Tensor& data) {
          return leaky_relu(context, data, slope);
        },
        [=](double x, double steady) { return steady <= 0 ? slope * x : x; });
  });
}

TEST_CASE("negate", "[negate]") {
  conform(kNumericTypes, [](Trial& trial) {
    return piecewise_case(trial, negate, [](double x, double) { return -x; });
  });
}

TEST_CASE("abs", "[abs]") {
  conform(kNumericTypes, [](Trial& trial) {
    return piecewise_case(trial, abs, [](double x, double steady) {
      return steady == 0 ? 0 : steady < 0 ? -x : x;
    });
  });
}

TEST_CASE("clip", "[clip]") {
  conform(kNumericTypes, [](Trial& trial) {
    const double low = trial.one_in(4) ? -kInfinity : 0;
    const double high = trial.one_in(4)                            ? kInfinity
                        : is_float(trial.dtype) && trial.one_in(2) ? 0.5
                                                                   : 1;
    return piecewise_case(
        trial,
        [=](const Context& context, const Tensor& data) { return clip(context, data, low, high); },
        [=](double x, double steady) { return steady < low    ? low
                                              : steady > high ? high
                                                              : x; });
  });
}

TEST_CASE("sign", "[sign]") {
  conform_steps(kNumericTypes, sign, [](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; });
}

TEST_CASE("floor", "[floor]") {
  conform_steps(kFloatTypes, floor, [](double x) { return std::floor(x); });
}

TEST_CASE("ceil", "[ceil]") {
  conform_steps(kFloatTypes, ceil, [](double x) { return std::ceil(x); });
}

TEST_CASE("round", "[round]") {
  conform_steps(kFloatTypes, round, [](double x) { return std::nearbyint(x); });
}

// The elements that it drops from ones on the host are those that it must drop from anything.
TEST_CASE("dropout", "[dropout]") {
  conform(kFloatTypes, [](Trial& trial) {
    const Shape shape = trial.any_shape();
    const double rate = trial.one_in(8) ? static_cast<double>(trial.below(2)) : trial.real(0, 0.75);
    const int64_t seed = trial.below(1000);
    const Context host;
    host.set_seed(seed);
    const Array kept = download(host, dropout(host, full(host, STW_F32, shape, 1), rate));
    return Case{.settings = describe({{"rate", rate}}),
                .inputs = {trial.values(trial.dtype, shape)},
                .expected =
                    [=](const Arrays& in) {
                      Array out = in[0];
                      for (int64_t i = 0; i < out.size(); ++i)
                        out[i] = kept[i] == 0 ? 0 : out[i] / (1 - rate);
                      return out;
                    },
                .call = [=](const Operands& in) { return dropout(in.context, in[0], rate); },
                .rounding = {.terms = 1, .size = 0},
                .differentiable = {0},
                .seed = seed};
  });
}

}  // namespace
}  // namespace strewn::tests
