#include <cmath>
#include <cstdlib>
#include <map>
#include <numeric>
#include <set>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

constexpr int64_t kDraws = 100'001;

// Kolmogorov and Smirnov's distance from a distribution. Honest draws pass this bound in all but
// one run in a million; a half type's steps come on top.
constexpr double kMostDistance = 0.0086;

double distance(Values draws, double (*cumulative)(double)) {
  std::qsort(draws.data(), draws.size(), sizeof(double), [](const void* first, const void* second) {
    const double gap = *static_cast<const double*>(first) - *static_cast<const double*>(second);
    return gap < 0 ? -1 : static_cast<int>(gap > 0);
  });
  double largest = 0;
  for (size_t i = 0; i < draws.size(); ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(draws.size());
    largest = std::max(largest, std::abs(cumulative(draws[i]) - share));
  }
  return largest;
}

// Of a draw and the next, times the square root of their number: standard normal if independent.
double neighbour_correlation(const Values& draws) {
  const auto count = static_cast<double>(draws.size());
  const double mean = std::accumulate(draws.begin(), draws.end(), 0.0) / count;
  double products = 0;
  double squares = 0;
  for (size_t i = 1; i < draws.size(); ++i) {
    products += (draws[i] - mean) * (draws[i - 1] - mean);
    squares += (draws[i] - mean) * (draws[i] - mean);
  }
  return std::abs(products / squares) * std::sqrt(count);
}

TEST_CASE_METHOD(DeviceFixture, "random_uniform", "[random_uniform]") {
  for (const stw_dtype dtype : kFloatTypes) {
    CAPTURE(dtype);
    const Values draws = values(random_uniform(context, dtype, {kDraws}, -1, 3));
    CHECK(std::ranges::min(draws) >= -1);
    CHECK(std::ranges::max(draws) < 3);
    CHECK(distance(draws, [](double x) { return (x + 1) / 4; }) < kMostDistance + epsilon(dtype));
    CHECK(neighbour_correlation(draws) < 5);
  }
}

TEST_CASE_METHOD(DeviceFixture, "random_normal", "[random_normal]") {
  for (const stw_dtype dtype : kFloatTypes) {
    CAPTURE(dtype);
    const Values draws = values(random_normal(context, dtype, {kDraws}, 1, 2));
    const auto normal = [](double x) { return std::erfc((1 - x) / std::sqrt(8.0)) / 2; };
    CHECK(distance(draws, normal) < kMostDistance + epsilon(dtype));
    CHECK(std::ranges::max(draws) > 1 + 2 * 3.5);
    CHECK(neighbour_correlation(draws) < 5);
  }
}

TEST_CASE_METHOD(DeviceFixture, "random_integers", "[random_integers]") {
  for (const stw_dtype dtype : {STW_I8, STW_U8, STW_I32, STW_U32, STW_I64}) {
    CAPTURE(dtype);
    const Values draws = values(random_integers(context, dtype, {7'000}, 3, 10));
    CHECK(std::ranges::min(draws) == 3);
    CHECK(std::ranges::max(draws) == 9);
    for (int value = 3; value < 10; ++value)
      CHECK(std::abs(std::ranges::count(draws, value) - 1000) < 150);
  }
  // Taking 64 random bits modulo this range would favour its first third.
  const Values wide =
      values(random_integers(context, STW_I64, {kDraws}, INT64_MIN, int64_t{1} << 62));
  CHECK(distance(wide, [](double x) { return (x + 0x1p63) / 0x3p62; }) < kMostDistance);
}

TEST_CASE_METHOD(DeviceFixture, "random_permutation", "[random_permutation]") {
  context.set_index_base(GENERATE(0, 1));
  const auto base = static_cast<double>(context.index_base());
  for (const stw_dtype dtype : kIndexTypes) {
    for (const int64_t count : {0, 1, 2, 1000, 70'001}) {
      const Tensor shuffled = random_permutation(context, dtype, count);
      CHECK(shuffled.dtype() == dtype);
      CHECK((bytes(sort(context, shuffled, 0)) ==
             bytes(range(context, dtype, base, base + static_cast<double>(count), 1))));
    }
  }
  CHECK(neighbour_correlation(values(random_permutation(context, STW_I32, kDraws))) < 5);
  std::map<Values, int> orders;
  for (int i = 0; i < 2400; ++i) ++orders[values(random_permutation(context, STW_I32, 4))];
  CHECK(orders.size() == 24);
  for (const auto& order : orders) CHECK(std::abs(order.second - 100) < 50);
}

TEST_CASE_METHOD(DeviceFixture, "a seed repeats what followed it, at any thread count") {
  const auto draw_all = [&] {
    return std::vector{bytes(random_uniform(context, STW_F32, {kDraws}, 0, 1)),
                       bytes(random_normal(context, STW_F32, {kDraws}, 0, 1)),
                       bytes(random_integers(context, STW_I32, {kDraws}, 0, 1000)),
                       bytes(random_permutation(context, STW_I32, kDraws))};
  };
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    set_threads(1);
    const int64_t seed = context.seed();
    const auto first = draw_all();
    const auto second = draw_all();
    for (size_t i = 0; i < first.size(); ++i) CHECK((first[i] != second[i]));
    for (const int64_t threads : {2, 7}) {
      set_threads(threads);
      context.set_seed(seed);
      CHECK((draw_all() == first));
    }
  }
}

TEST_CASE_METHOD(DeviceFixture, "neighbouring seeds share no draws") {
  Values draws;
  for (const int64_t seed : {-1, 0, 1, 2, 3}) {
    context.set_seed(seed);
    for (const double draw : values(random_uniform(context, STW_F64, {100}, 0, 1)))
      draws.push_back(draw);
  }
  CHECK(std::set<double>(draws.begin(), draws.end()).size() == 500);
}

}  // namespace
}  // namespace strewn::tests
