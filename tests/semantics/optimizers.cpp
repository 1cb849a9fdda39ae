#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "repeated rows are merged before the update, across lookups too") {
  const Tensor data = learned(f32({2, 1}, {0, 0}));
  const Optimizer optimizer = optimizer_for({data}, STW_ADAGRAD, 1);
  if (GENERATE(false, true)) {
    backward(context, embedding(context, data, i64({0})), f32({1, 1}, {3}));
    backward(context, take(context, data, i64({-2}), 0), f32({1, 1}, {1}));
  } else {
    backward(context, embedding(context, data, i64({0, 0})), f32({2, 1}, {3, 1}));
  }
  optimizer.step(context);
  CHECK(text(data) == "[[-1],[0]]");
  // With an accumulator of 16, a gradient of 3 moves the row by 3 / sqrt(16 + 9).
  backward(context, embedding(context, data, i64({0})), f32({1, 1}, {3}));
  optimizer.step(context);
  CHECK(text(data) == "[[-1.6],[0]]");
}

TEST_CASE_METHOD(DeviceFixture, "Adam is lazy, with per-row steps and the dense rule as options") {
  const auto two_steps = [&](stw_sparse_rule rule) {
    const Tensor data = learned(f32({2, 1}, {0, 0}));
    stw_optimizer_options options = optimizer_options(STW_ADAM);
    options.learning_rate = 0.1;
    options.sparse_rule = rule;
    const Optimizer optimizer(context, {data}, options);
    for (const double row : {0, 1}) {
      backward(context, embedding(context, data, i64({row})));
      optimizer.step(context);
    }
    return values(data);
  };
  CHECK(largest_difference(two_steps(STW_SPARSE_LAZY), {-0.1, -0.0744}) < 5e-5);
  CHECK(largest_difference(two_steps(STW_SPARSE_ROW_STEPS), {-0.1, -0.1}) < 5e-5);
  CHECK(largest_difference(two_steps(STW_SPARSE_DENSE), {-0.1670, -0.0744}) < 5e-5);
}

TEST_CASE_METHOD(DeviceFixture, "Adam has one formula for sparse and dense gradients") {
  const Tensor data = learned(f32({1, 1}, {0}));
  const bool sparse = GENERATE(false, true);
  backward(context, sparse ? embedding(context, data, i64({0})) : copy(context, data),
           f32({1, 1}, {1e-7}));
  optimizer_for({data}, STW_ADAM, 0.1).step(context);
  CHECK(largest_difference(values(data), {-0.091}) < 5e-4);
}

TEST_CASE_METHOD(DeviceFixture, "weight decay and clipping keep a sparse step sparse") {
  const Tensor data = learned(table());
  stw_optimizer_options options = optimizer_options(GENERATE(
      as<int64_t>(), STW_SGD, STW_ADAGRAD, STW_ROWWISE_ADAGRAD, STW_ADAM, STW_ADAMW, STW_RMSPROP));
  options.weight_decay = 0.5;
  options.clip_value = 0.1;
  const Optimizer optimizer(context, {data}, options);
  optimizer.set_clip_norm(context, 1);
  backward(context, embedding(context, data, i64({3})));
  optimizer.step(context);
  CHECK(text(slice(context, data, 0, 0, 3, 1)) == "[[1,2],[3,4],[5,6]]");
  CHECK(values(data)[6] < 7);
}

TEST_CASE_METHOD(DeviceFixture, "rows that a lookup pads or drops are not touched by a step") {
  const Tensor data = learned(table());
  stw_optimizer_options options = optimizer_options(STW_SGD);
  options.learning_rate = 1;
  options.weight_decay = 0.5;
  backward(context, embedding(context, data, i64({0, 1}), {.padding_index = 0}));
  backward(context, embedding_bag(context, data, i64({2}), i64({0}), {}, STW_REDUCE_MEAN,
                                  {.padding_index = 2}));
  backward(context, take(context, data, i64({7}), 0, {.mode = STW_INDEX_FILL}));
  Optimizer(context, {data}, options).step(context);
  CHECK(text(data) == "[[1,2],[0.5,1],[5,6],[7,8]]");
}

TEST_CASE_METHOD(DeviceFixture, "a step gives each element of a max bag's gradient to its winner") {
  const Tensor data = learned(f32({3, 2}, {1, 9, 4, 3, 4, 9}));
  backward(context, embedding_bag(context, data, i64({0, 1, 2}), i64({0}), {}, STW_REDUCE_MAX),
           f32({1, 2}, {1, 2}));
  optimizer_for({data}, STW_SGD, 1).step(context);
  CHECK(text(data) == "[[1,7],[3,3],[4,9]]");
}

TEST_CASE_METHOD(DeviceFixture, "a step after a bad index changes nothing, step counts included") {
  const Tensor data = learned(f32({2, 1}, {0, 0}));
  const Optimizer optimizer = optimizer_for({data}, STW_ADAM, 0.1);
  const auto train = [&](const Values& ids) {
    backward(context, embedding(context, data, i64(ids)));
    optimizer.step(context);
  };
  CHECK(STATUS_OF(train({0, 2})) == STW_ERROR_INDEX);
  CHECK(text(data) == "[[0],[0]]");
  clear_grad(context);
  train({1});
  CHECK(largest_difference(values(data), {0, -0.1}) < 1e-6);
}

TEST_CASE("the optimizers' defaults are PyTorch's") {
  const auto defaults = [](stw_algorithm algorithm) {
    const stw_optimizer_options options = optimizer_options(algorithm);
    CHECK(options.sparse_rule == STW_SPARSE_LAZY);
    CHECK(Values{options.clip_value, options.momentum, options.initial_accumulator} ==
          Values{0, 0, 0});
    if (algorithm == STW_SGD) return Values{options.learning_rate, options.weight_decay};
    return Values{options.learning_rate, options.weight_decay, options.epsilon};
  };
  CHECK(defaults(STW_SGD) == Values{0.001, 0});
  CHECK(defaults(STW_ADAGRAD) == Values{0.01, 0, 1e-10});
  CHECK(defaults(STW_ROWWISE_ADAGRAD) == Values{0.01, 0, 1e-10});
  CHECK(defaults(STW_ADAM) == Values{0.001, 0, 1e-8});
  CHECK(defaults(STW_ADAMW) == Values{0.001, 0.01, 1e-8});
  CHECK(defaults(STW_RMSPROP) == Values{0.01, 0, 1e-8});
  CHECK(optimizer_options(STW_RMSPROP).alpha == 0.99);
  CHECK(optimizer_options(STW_ADAM).beta1 == 0.9);
  CHECK(optimizer_options(STW_ADAM).beta2 == 0.999);
}

}  // namespace
}  // namespace strewn::tests
