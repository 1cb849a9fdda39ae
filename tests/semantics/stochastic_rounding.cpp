// Updates to f16 and bf16 are right on average, and repeat their bits.
#include <cmath>
#include <numeric>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "updates below the last bit add up, in every element") {
  constexpr int64_t kWidth = 250, kSteps = 128;
  // The last start is subnormal.
  const auto [dtype, start, gap] = GENERATE(Catch::Generators::table<stw_dtype, double, double>(
      {{STW_BF16, 2, 0x1p-7}, {STW_F16, -1, 0x1p-10}, {STW_F16, 0x1p-20, 0x1p-24}}));
  const stw_algorithm algorithm = GENERATE(as<int64_t>(), STW_SGD, STW_ADAGRAD, STW_ADAM);
  const Tensor data = learned(full(context, dtype, {2, kWidth}, start));
  const Optimizer optimizer = optimizer_for({data}, algorithm, 0);
  const int64_t seed = context.seed();
  for (int64_t step = 1; step <= kSteps; ++step) {
    // Each step moves a quarter of the gap between numbers.
    optimizer.set_learning_rate(context, 0,
                                gap / 4 * (algorithm == STW_ADAGRAD ? std::sqrt(step) : 1));
    backward(context, embedding(context, data, i64({0})));
    optimizer.step(context);
  }
  Values moved = values(data);
  for (double& value : moved) value = (start - value) / gap;
  // The gaps moved are binomial, with a mean of 32 and a deviation of 4.9.
  const auto [least, most] = std::minmax_element(moved.begin(), moved.begin() + kWidth);
  CHECK((*least > 8 && *least < 28 && *most > 36 && *most < 60));
  CHECK(std::abs(std::accumulate(moved.begin(), moved.begin() + kWidth, 0.0) / kWidth - 32) < 1.5);
  CHECK((Values(moved.begin() + kWidth, moved.end()) == Values(kWidth, 0)));
  CHECK(context.seed() == seed);
}

TEST_CASE_METHOD(DeviceFixture, "rounding has the same bits on every backend and layout") {
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F16, STW_BF16);
  const int64_t width = GENERATE(7, 64);
  const auto train = [&](const Context& own, bool transposed, bool sparse) {
    constexpr int64_t kRows = 300;
    const Tensor data =
        parameter(own, transposed ? transpose(own, full(own, dtype, {width, kRows}, 1), {1, 0})
                                  : full(own, dtype, {kRows, width}, 1));
    stw_optimizer_options options = optimizer_options(STW_SGD);
    options.learning_rate = 0x1p-16;  // so that every product is exact
    const Optimizer optimizer(own, {data}, options);
    for (const double gradient : {3, -77, 5}) {
      backward(own, sparse ? embedding(own, data, range(own, STW_I64, 0, kRows, 1)) : data,
               full(own, dtype, {kRows, width}, gradient));
      optimizer.step(own);
    }
    return read<double>(own, data);
  };
  const Values on_cpu = train(Context(), false, false);
  CHECK(std::ranges::min(on_cpu) < std::ranges::max(on_cpu));
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    for (const int spelling : {0, 1, 2, 3})
      CHECK((train(context, spelling & 1, spelling & 2) == on_cpu));
  }
}

TEST_CASE_METHOD(DeviceFixture, "rounding neither makes nor loses an infinity") {
  const Tensor data = learned(make(STW_F16, {3}, {65504, -INFINITY, kNan}));
  const Optimizer optimizer = optimizer_for({data}, STW_SGD, 1);
  for (int step = 0; step < 20; ++step) {
    backward(context, data, full(context, STW_F16, {3}, -15));
    optimizer.step(context);
  }
  CHECK(text(data) == "[65504,-inf,nan]");
}

}  // namespace
}  // namespace strewn::tests
