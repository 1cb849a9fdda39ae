#include <cmath>
#include <functional>

#include "harness/conform.hpp"
#include "reference/dense.hpp"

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

// Operands with ties, zeros of either sign and NaNs.
Arrays comparable_pair(Trial& trial) {
  const Shape shape = trial.any_shape();
  const auto operand = [&] {
    return trial.comparable(trial.dtype, trial.one_in(2) ? shape : trial.broadcastable(shape));
  };
  return {operand(), operand()};
}

void conform_extreme(Binary call, stw_reduce reduce) {
  conform(kNumericTypes, [=](Trial& trial) {
    return Case{
        .inputs = comparable_pair(trial),
        .expected = [=](const Arrays& in) { return reference::extreme(in[0], in[1], reduce); },
        .call = [=](const Operands& in) { return call(in.context, in[0], in[1]); },
        .differentiable = {0, 1}};
  });
}

void conform_test(std::span<const stw_dtype> types, Binary call, reference::Arithmetic holds) {
  conform(types, [=](Trial& trial) {
    return Case{.inputs = comparable_pair(trial),
                .expected =
                    [=](const Arrays& in) {
                      Array out = reference::combine(in[0], in[1], holds);
                      out.dtype = STW_BOOL;
                      return out;
                    },
                .call = [=](const Operands& in) { return call(in.context, in[0], in[1]); }};
  });
}

constexpr std::array<stw_dtype, 5> kIntegerTypes{STW_I64, STW_I32, STW_U32, STW_I8, STW_U8};
constexpr std::array<stw_dtype, 1> kBoolType{STW_BOOL};

template <class Combine>
void conform_bits(Binary call) {
  conform(kIntegerTypes, [=](Trial& trial) {
    return arithmetic_case(trial, call, [](double a, double b) {
      return static_cast<double>(Combine()(static_cast<int64_t>(a), static_cast<int64_t>(b)));
    });
  });
}

// The counts are few, so that the results are exact in f64, or outside every type's width.
Case shift_case(Trial& trial, Binary call, reference::Arithmetic arithmetic) {
  constexpr double kCounts[] = {0, 1, 7, 8, 31, 32, 64, 100, -1};
  Case example = arithmetic_case(trial, call, arithmetic);
  for (double& count : example.inputs[1].values)
    count = round_to(trial.dtype, kCounts[trial.below(std::ssize(kCounts))]);
  return example;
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

TEST_CASE("floor_divide", "[floor_divide]") {
  conform(kIntegerTypes, [](Trial& trial) {
    return arithmetic_case(trial, floor_divide,
                           [](double a, double b) { return b == 0 ? 0 : std::floor(a / b) + 0.0; });
  });
}

TEST_CASE("remainder", "[remainder]") {
  conform(kIntegerTypes, [](Trial& trial) {
    return arithmetic_case(trial, remainder, [](double a, double b) {
      return b == 0 ? 0 : a - b * std::floor(a / b);
    });
  });
}

TEST_CASE("bitwise_and", "[bitwise_and]") { conform_bits<std::bit_and<>>(bitwise_and); }
TEST_CASE("bitwise_or", "[bitwise_or]") { conform_bits<std::bit_or<>>(bitwise_or); }
TEST_CASE("bitwise_xor", "[bitwise_xor]") { conform_bits<std::bit_xor<>>(bitwise_xor); }

TEST_CASE("bitwise_not", "[bitwise_not]") {
  conform(kIntegerTypes, [](Trial& trial) {
    return arithmetic_case(
        trial,
        [](const Context& context, const Tensor& a, const Tensor& b) {
          return bitwise_not(context, add(context, a, b));
        },
        [](double a, double b) { return -1 - (a + b); });
  });
}

TEST_CASE("shift_left", "[shift_left]") {
  conform(kIntegerTypes, [](Trial& trial) {
    return shift_case(trial, shift_left, [](double a, double b) {
      return b < 0 || b > 63 ? 0 : std::ldexp(a, static_cast<int>(b));
    });
  });
}

TEST_CASE("shift_right", "[shift_right]") {
  conform(kIntegerTypes, [](Trial& trial) {
    return shift_case(trial, shift_right, [](double a, double b) {
      return std::floor(std::ldexp(a, b < 0 || b > 63 ? -64 : -static_cast<int>(b)));
    });
  });
}

TEST_CASE("power", "[power]") {
  conform(kFloatTypes, [](Trial& trial) {
    Case example = arithmetic_case(trial, power, [](double a, double b) { return std::pow(a, b); });
    for (double& base : example.inputs[0].values) base = round_to(trial.dtype, base + 1.75);
    return example;
  });
}

TEST_CASE("minimum", "[minimum]") { conform_extreme(minimum, STW_REDUCE_MIN); }
TEST_CASE("maximum", "[maximum]") { conform_extreme(maximum, STW_REDUCE_MAX); }

TEST_CASE("equal", "[equal]") {
  conform_test(kAllTypes, equal, [](double a, double b) -> double { return a == b; });
}

TEST_CASE("not_equal", "[not_equal]") {
  conform_test(kAllTypes, not_equal, [](double a, double b) -> double { return a != b; });
}

TEST_CASE("less", "[less]") {
  conform_test(kAllTypes, less, [](double a, double b) -> double { return a < b; });
}

TEST_CASE("less_equal", "[less_equal]") {
  conform_test(kAllTypes, less_equal, [](double a, double b) -> double { return a <= b; });
}

TEST_CASE("greater", "[greater]") {
  conform_test(kAllTypes, greater, [](double a, double b) -> double { return a > b; });
}

TEST_CASE("greater_equal", "[greater_equal]") {
  conform_test(kAllTypes, greater_equal, [](double a, double b) -> double { return a >= b; });
}

TEST_CASE("logical_and", "[logical_and]") {
  conform_test(kBoolType, logical_and,
               [](double a, double b) -> double { return a != 0 && b != 0; });
}

TEST_CASE("logical_or", "[logical_or]") {
  conform_test(kBoolType, logical_or,
               [](double a, double b) -> double { return a != 0 || b != 0; });
}

TEST_CASE("logical_not", "[logical_not]") {
  conform(kBoolType, [](Trial& trial) {
    return Case{.inputs = {trial.values(STW_BOOL, trial.any_shape())},
                .expected =
                    [](const Arrays& in) {
                      return reference::each(in[0], [](double x, double) { return 1 - x; });
                    },
                .call = [](const Operands& in) { return logical_not(in.context, in[0]); }};
  });
}

TEST_CASE("is_nan", "[is_nan]") {
  conform(kAllTypes, [](Trial& trial) {
    return Case{.inputs = {trial.extremes(trial.dtype, trial.any_shape())},
                .expected =
                    [](const Arrays& in) {
                      Array out =
                          reference::each(in[0], [](double x, double) { return std::isnan(x); });
                      out.dtype = STW_BOOL;
                      return out;
                    },
                .call = [](const Operands& in) { return is_nan(in.context, in[0]); }};
  });
}

TEST_CASE("where", "[where]") {
  conform(kAllTypes, [](Trial& trial) {
    const Shape shape = trial.any_shape();
    const auto own = [&] { return trial.one_in(2) ? shape : trial.broadcastable(shape); };
    return Case{.inputs = {trial.values(STW_BOOL, own()), trial.comparable(trial.dtype, own()),
                           trial.values(trial.dtype, own())},
                .expected = [](const Arrays& in) { return reference::where(in[0], in[1], in[2]); },
                .call = [](const Operands& in) { return where(in.context, in[0], in[1], in[2]); },
                .differentiable = {1, 2}};
  });
}

}  // namespace
}  // namespace strewn::tests
