// Hot ids, long training and huge tables, beside the CPU.

#include <cmath>
#include <random>

#include "runtime/model.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// Row 0 takes half of them, and the rest thin out.
Tensor skewed_ids(const Context& context, int64_t count, int64_t rows) {
  std::mt19937 random(1);
  std::vector<int32_t> ids(count);
  for (int32_t& id : ids)
    id = random() % 2 == 0
             ? 0
             : static_cast<int32_t>(std::pow(rows, static_cast<double>(random()) / 0x1p32));
  return tensor(context, {count}, ids);
}

TEST_CASE_METHOD(DeviceFixture,
                 "hot ids give the CPU's sums, and the same bits unless atomics are allowed") {
  constexpr int64_t kRows = 1000;
  const auto [count, width] =
      GENERATE(std::pair{600'000, 2}, std::pair{20'000, 3}, std::pair{20'000, 8});
  const auto gradient_on = [&, count = count, width = width](const Context& place,
                                                             bool whole_numbers) {
    place.set_seed(0);
    const Tensor data = parameter(place, full(place, STW_F32, {kRows, width}, 0));
    Tensor incoming = random_uniform(place, STW_F32, {count, width}, -8, 8);
    if (whole_numbers) incoming = round(place, incoming);
    return read<float>(place, grad(place, embedding(place, data, skewed_ids(place, count, kRows)),
                                   {data}, incoming)[0]);
  };
  // Whole numbers have one sum in any order.
  const std::vector<float> exact = gradient_on(Context(), true);
  CHECK(context.deterministic());
  CHECK(gradient_on(context, true) == exact);
  CHECK(gradient_on(context, false) == gradient_on(context, false));
  context.set_deterministic(false);
  CHECK(gradient_on(context, true) == exact);
}

TEST_CASE_METHOD(DeviceFixture, "atomics keep the other rules of a scatter") {
  context.set_deterministic(false);
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_F64, STW_F16, STW_I32);
  const Tensor data = make(dtype, {3}, {1, 2, 3});
  const Tensor source = make(dtype, {3}, {10, 20, 30});
  CHECK(text(index_add(context, data, i64({2, -1, 9}), source, 0, {.mode = STW_INDEX_FILL})) ==
        "[1,2,33]");
  CHECK(FAILURE_OF(index_add_inplace(context, data, i64({0, 3, 1}), source, 0)).position == 1);
  CHECK(text(data) == "[1,2,3]");

  const Tensor weights = learned(table());
  const Tensor bags =
      embedding_bag(context, weights, i64({0, 2, 0, 99}), i64({0, 1, 3}), f32({2, 3, 4, 5}),
                    STW_REDUCE_SUM, {.include_last_offset = true});
  CHECK(gradient(bags, weights, f32({2, 2}, {1, 2, 10, 20})) == "[[42,84],[0,0],[30,60],[0,0]]");
}

TEST_CASE_METHOD(DeviceFixture, "a model trains to the weights that it reaches on the CPU") {
  const stw_algorithm algorithm =
      GENERATE(as<int64_t>(), STW_SGD, STW_ADAGRAD, STW_ROWWISE_ADAGRAD, STW_ADAM);
  const auto trained_on = [&](const Context& place) {
    place.set_seed(0);
    const Model model(place, STW_F32, 300, 16);
    stw_optimizer_options options = optimizer_options(algorithm);
    options.learning_rate = algorithm == STW_SGD ? 2 : 0.1;
    options.epsilon = 1e-4;
    const Optimizer optimizer(place, model.parameters, options);
    const Batch batch(place, 300, 64, 5);
    const double untrained = download(place, model.loss(place, batch)).values[0];
    for (int step = 0; step < 40; ++step) model.train(place, optimizer, batch);
    CHECK(download(place, model.loss(place, batch)).values[0] < untrained / 4);
    return download(place, model.parameters[0]).values;
  };
  CHECK(largest_difference(trained_on(context), trained_on(Context())) < 1e-3);
}

TEST_CASE_METHOD(DeviceFixture, "i32 indices reach the last row of a table beyond 2^31 elements") {
  constexpr int32_t kLast = 1 << 21;
  const Tensor data = full(context, STW_U8, {kLast + 1, 1024}, 1);
  const Tensor ids = tensor(context, {2}, std::array{kLast, 0});
  index_add_inplace(context, data, ids, make(STW_U8, {2, 1}, {2, 1}), 0);
  CHECK(text(sum(context, take(context, data, ids, 0), {1})) == "[3072,2048]");
}

}  // namespace
}  // namespace strewn::tests
