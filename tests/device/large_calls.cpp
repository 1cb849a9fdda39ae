// Calls that a GPU spreads over several blocks, windows or tables, beside the CPU.

#include <cmath>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// Whole numbers, whose sums are exact and whose ties are many.
Tensor whole_numbers(const Context& place, stw_dtype dtype, const Shape& shape, double top) {
  return cast(place, floor(place, random_uniform(place, STW_F32, shape, 0, top)), dtype);
}

// `compute(context)` gives tensors, from the same random numbers in both places.
template <class Compute>
void check_same_as_cpu(const Context& device, const Compute& compute) {
  const auto results_on = [&](const Context& place) {
    place.set_seed(0);
    std::vector<Values> results;
    for (const Tensor& result : compute(place)) results.push_back(download(place, result).values);
    return results;
  };
  CHECK(results_on(device) == results_on(Context()));
}

TEST_CASE_METHOD(DeviceFixture, "top_k of long rows is stable, whatever their order") {
  const int64_t k = GENERATE(1, 100, 1024, 1025);
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_I32);
  const bool rising = GENERATE(false, true);
  check_same_as_cpu(context, [&](const Context& place) {
    Tensor data = whole_numbers(place, dtype, {2, 17'000}, 3000);
    if (rising) data = sort(place, data, 1);
    const Tensor excluded = whole_numbers(place, STW_I64, {2, 500}, 17'000);
    return Tensors{top_k(place, data, excluded, {}, k, 1).positions};
  });
}

TEST_CASE_METHOD(DeviceFixture, "a search of many rows keeps each query's exclusions and bias") {
  const auto [rows, queries] = GENERATE(std::pair{20'000, 1}, std::pair{3000, 11});
  const stw_metric metric = GENERATE(as<int64_t>(), STW_METRIC_DOT, STW_METRIC_SQUARED_DISTANCE);
  check_same_as_cpu(context, [&, rows = rows, queries = queries](const Context& place) {
    const Tensor table = whole_numbers(place, STW_F32, {rows, 8}, 9);
    const Tensor asked = whole_numbers(place, STW_F32, {queries, 8}, 9);
    const Tensor bias = whole_numbers(place, STW_F32, {rows}, 9);
    const Tensor excluded = whole_numbers(place, STW_I64, {queries, rows / 2}, rows);
    const SearchResult found = search(place, table, asked, bias, {}, excluded, {}, 20, {metric});
    return Tensors{found.values, found.positions};
  });
}

TEST_CASE_METHOD(DeviceFixture, "ids are grouped stably, at every length of list and of key") {
  const int64_t count = GENERATE(2048, 2049, 4096, 9001);
  const int64_t rows = GENERATE(1, 6, 2047, 2048, 300'000);
  check_same_as_cpu(context, [&](const Context& place) {
    const Tensor ids = whole_numbers(place, STW_I64, {count}, static_cast<double>(rows));
    const Tensor data = full(place, STW_F32, {rows}, 0);
    const Tensor source = whole_numbers(place, STW_F32, {count}, 100);
    return Tensors{index_add(place, data, ids, source, 0), index_copy(place, data, ids, source, 0),
                   argsort(place, ids, 0), argsort(place, source, 0)};
  });
}

TEST_CASE_METHOD(DeviceFixture, "bags that several threads share keep their sums and winners") {
  const int64_t width = GENERATE(1, 2, 12, 20, 100);
  const stw_reduce reduce = GENERATE(as<int64_t>(), STW_REDUCE_SUM, STW_REDUCE_MAX);
  const int64_t short_bags = GENERATE(0, 200);
  std::vector<int64_t> starts = {0, 0, 1, 64, 129, 700};
  for (int64_t i = 0; i < short_bags; ++i) starts.push_back(3000 + i);
  check_same_as_cpu(context, [&](const Context& place) {
    const Tensor table = parameter(place, whole_numbers(place, STW_F32, {500, width}, 20));
    const Tensor bags = embedding_bag(place, table, whole_numbers(place, STW_I32, {3300}, 500),
                                      tensor(place, {std::ssize(starts)}, starts), {}, reduce);
    return Tensors{bags,
                   grad(place, bags, {table}, whole_numbers(place, STW_F32, bags.shape(), 9))[0]};
  });
}

TEST_CASE_METHOD(DeviceFixture,
                 "a layer of many tiles gets its bias and activation in any layout") {
  const auto [rows, outputs, inputs] = GENERATE(std::array{130, 68, 131}, std::array{1100, 67, 16});
  const int layout = GENERATE(0, 1, 2, 3);
  check_same_as_cpu(
      context, [&, rows = rows, outputs = outputs, inputs = inputs](const Context& place) {
        const auto matrix = [&](int64_t lines, bool by_columns) {
          const Shape shape = by_columns ? Shape{inputs, lines} : Shape{lines, inputs};
          const Tensor drawn = round(place, random_uniform(place, STW_F32, shape, -4, 4));
          return by_columns ? transpose(place, drawn, {}) : drawn;
        };
        const Tensor data = matrix(rows, (layout & 1) != 0),
                     weight = matrix(outputs, (layout & 2) != 0);
        const Tensor bias = whole_numbers(place, STW_F32, {outputs}, 9);
        return Tensors{linear(place, data, weight, bias, {STW_ACTIVATION_RELU}),
                       matmul(place, expand(place, data, {2, rows, inputs}),
                              expand(place, transpose(place, weight, {}), {2, inputs, outputs}))};
      });
}

// More tables than one launch takes, of several sizes and widths.
struct ManyTables {
  static constexpr int64_t kCount = 40, kBags = 6;

  explicit ManyTables(const Context& place) {
    for (int64_t i = 0; i < kCount; ++i) {
      const int64_t rows = 1 + 7 * i, size = i % 5 == 0 ? 50 : i % 3;
      tables.push_back(
          parameter(place, whole_numbers(place, STW_F32, {rows, i < 3 ? i + 1 : 4}, 9)));
      ids.push_back(whole_numbers(place, STW_I64, {kBags * size}, i % 2 == 0 ? 1 : rows));
      offsets.push_back(multiply(place, range(place, STW_I64, 0, kBags, 1),
                                 full(place, STW_I64, {}, static_cast<double>(size))));
    }
  }

  Tensor bags(const Context& place) const {
    return multi_embedding_bag(place, tables, ids, offsets, {}, STW_REDUCE_SUM);
  }

  Tensors tables, ids, offsets;
};

TEST_CASE_METHOD(DeviceFixture, "a step on many tables gives each its own rows") {
  check_same_as_cpu(context, [&](const Context& place) {
    const ManyTables many(place);
    stw_optimizer_options options = optimizer_options(STW_SGD);
    options.learning_rate = 0.5;
    const Optimizer optimizer(place, many.tables, options);
    const Tensor bags = many.bags(place);
    backward(place, bags, whole_numbers(place, STW_F32, bags.shape(), 9));
    optimizer.step(place);
    Tensors results = many.tables;
    results.push_back(bags);
    return results;
  });
}

TEST_CASE_METHOD(DeviceFixture, "of many tables, the first with a bad index is reported") {
  ManyTables many(context);
  for (const int64_t table : {35, 20, 10})
    index_copy_inplace(context, many.ids[table], i64({10.0 + 35 - table}), i64({1000}), 0);
  CHECK_THAT(REPORT_OF(many.bags(context)), Contains("indices[10][35] is 1000"));
}

TEST_CASE_METHOD(DeviceFixture, "a grid's gradient repeats its bits, and keeps small sums whole") {
  constexpr int64_t kPoints = 3000;
  const HashGridOptions options{.levels = 2, .base_resolution = 32, .level_size = 4096};
  // The gradient falls by 60 powers of two along the first axis.
  const auto gradient_in = [&](stw_dtype dtype) {
    context.set_seed(0);
    const Tensor points =
        cast(context, random_uniform(context, STW_F32, {kPoints, 2}, 0, 1), dtype);
    const Tensor sizes = exp(context, multiply(context, slice(context, points, 1, 0, 1, 1),
                                               full(context, dtype, {}, -60 * std::log(2))));
    const Tensor table = learned(hash_grid_table(context, dtype, 2, 2, options));
    const Tensor codes = hash_grid(context, table, points, options);
    return values(grad(context, codes, {table}, expand(context, sizes, codes.shape()))[0]);
  };
  const Values exact = gradient_in(STW_F64), sums = gradient_in(STW_F32);
  CHECK(gradient_in(STW_F32) == sums);
  context.set_deterministic(false);
  for (const Values& found : {sums, gradient_in(STW_F32)}) {
    // A weight near 0 carries the rounding of its coordinate.
    const auto is_close = [](double a, double b) { return std::abs(a - b) <= 0.05 * b; };
    CHECK(std::ranges::equal(found, exact, is_close));
  }
}

TEST_CASE_METHOD(DeviceFixture, "a grid's gradient sums infinities as floats do") {
  const HashGridOptions options{.levels = 1, .base_resolution = 2};
  const Tensor table = learned(hash_grid_table(context, STW_F32, 1, 8, options));
  const Tensor codes = hash_grid(context, table, f32({2, 1}, {0, 0}), options);
  const Tensor incoming =
      f32({2, 8}, {kInfinity, -kInfinity, kInfinity, kNan, 3e38, 0x1p-140, 0, -5,  //
                   -1, -kInfinity, -kInfinity, 1, -3e38, 0x1p-140, 0, 2});
  CHECK(text(take(context, grad(context, codes, {table}, incoming)[0], i64({0}), 0)) ==
        "[[inf,-inf,nan,nan,0,7.174648e-43,0,-1.5]]");
}

}  // namespace
}  // namespace strewn::tests
