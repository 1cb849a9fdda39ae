#include <cmath>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "groups have their own algorithms and rates") {
  const Tensor first = learned(f32({}, {1}));
  const Tensor second = learned(f32({1, 1}));
  const Optimizer optimizer = optimizer_for({first}, STW_SGD, 0.5);
  optimizer.add_group(context, {second}, optimizer_options(STW_ADAGRAD));
  CHECK(optimizer.group_count() == 2);
  CHECK(optimizer.learning_rate(1) == 0.01);
  CHECK(std::isnan(optimizer.learning_rate(2)));
  optimizer.set_learning_rate(context, 1, 0.25);
  backward(context, multiply(context, first, second), f32({2, 4}));
  optimizer.step(context);
  CHECK(text(first) == "-2");
  CHECK(text(second) == "[0.75,0.75]");
}

TEST_CASE_METHOD(Fixture, "the norm is clipped over all groups, after repeated rows are merged") {
  const Tensor sparse = learned(f32({0, 0}));
  const Tensor dense = learned(f32({0}));
  const Optimizer optimizer = optimizer_for({sparse}, STW_SGD, 1);
  optimizer.add_group(context, {dense}, optimizer_options(STW_SGD));
  optimizer.set_learning_rate(context, 1, 1);
  optimizer.set_clip_norm(context, 1);
  backward(context, take(context, sparse, i64({1, 1}), 0), f32({1, 2}));
  backward(context, dense, f32({4}));
  optimizer.step(context);
  CHECK(largest_difference(values(sparse), {0, -0.6}) < 1e-6);
  CHECK(largest_difference(values(dense), {-0.8}) < 1e-6);
}

TEST_CASE_METHOD(Fixture,
                 "a step clears its own gradients, and leaves a parameter with none alone") {
  const Tensor used = learned(f32({1}));
  const Tensor idle = learned(f32({1}));
  const Tensor foreign = learned(f32({2}));
  stw_optimizer_options options = optimizer_options(STW_SGD);
  options.learning_rate = 1;
  options.weight_decay = 0.5;
  const Optimizer optimizer(context, {used, idle}, options);
  backward(context, multiply(context, used, foreign));
  optimizer.step(context);
  optimizer.step(context);
  CHECK(text(used) == "[-1.5]");
  CHECK(text(idle) == "[1]");
  CHECK(text(pending_grad(context, used)) == "null");
  CHECK(text(pending_grad(context, foreign)) == "[1]");
}

TEST_CASE_METHOD(Fixture, "a step never reads a parameter that it has already updated") {
  const Tensor weights = learned(f32({2, 3}));
  const Tensor data = learned(f32({2, 1}, {10, 20}));
  const Tensors order = GENERATE(false, true) ? Tensors{weights, data} : Tensors{data, weights};
  SECTION("as the weights of a bag") {
    backward(context, embedding_bag(context, data, i64({1, 0}), i64({0}), weights, STW_REDUCE_SUM));
    optimizer_for(order, STW_SGD, 1).step(context);
    CHECK(text(data) == "[[7],[18]]");
    CHECK(text(weights) == "[-18,-7]");
  }
  SECTION("as an incoming gradient") {
    backward(context, embedding(context, data, i64({1, 0})), detach(context, data));
    backward(context, weights, reshape(context, detach(context, data), {2}));
    optimizer_for(order, STW_SGD, 1).step(context);
    CHECK(text(data) == "[[-10],[10]]");
    CHECK(text(weights) == "[-8,-17]");
  }
}

TEST_CASE_METHOD(Fixture, "lookups that see a parameter in different shapes meet in one step") {
  const Tensor cube = learned(full(context, STW_F32, {2, 2, 2}, 0));
  backward(context, gather_nd(context, cube, i64({1, 2}, {1, 0})));
  backward(context, gather_nd(context, cube, i64({1, 3}, {0, 1, 1})));
  if (GENERATE(false, true)) {
    optimizer_for({cube}, STW_ROWWISE_ADAGRAD, 1).step(context);
    CHECK(largest_difference(values(cube), {0, 0, 0, -2, -std::sqrt(2), -std::sqrt(2), 0, 0}) <
          1e-6);
  } else {
    backward(context, take(context, cube, i64({1}), 0));
    optimizer_for({cube}, STW_SGD, 1).step(context);
    CHECK(text(cube) == "[[[0,0],[0,-1]],[[-2,-2],[-1,-1]]]");
  }
}

TEST_CASE_METHOD(Fixture,
                 "row-wise state follows the first axis, whatever a lookup took for rows") {
  const Tensor square = learned(f32({2, 2}, {0, 0, 0, 0}));
  backward(context, gather_nd(context, square, i64({1, 2}, {1, 0})));
  optimizer_for({square}, STW_ROWWISE_ADAGRAD, 1).step(context);
  CHECK(largest_difference(values(square), {0, 0, -std::sqrt(2), 0}) < 1e-6);
}

TEST_CASE_METHOD(Fixture, "a failed step leaves every parameter and gradient as it was") {
  const Tensor good = learned(f32({1}));
  const Tensor bad = learned(f32({1}));
  const Tensor ids = i64({0});
  const Optimizer optimizer = optimizer_for({good, bad}, STW_ADAM, 0.5);
  backward(context, add(context, good, take(context, bad, ids, 0)));
  fill(context, ids, 5);
  CHECK(STATUS_OF(optimizer.step(context)) == STW_ERROR_AUTOGRAD);
  CHECK(text(good) == "[1]");
  clear_grad(context, bad);
  optimizer.step(context);
  CHECK(largest_difference(values(good), {0.5}) < 1e-5);
}

TEST_CASE_METHOD(Fixture, "parameters must be writable, require gradients and not overlap") {
  const Tensor data = learned(table());
  const std::array<float, 1> constant{1};
  const auto creating = [&](const Tensors& parameters) {
    return REPORT_OF(optimizer_for(parameters, STW_SGD, 1));
  };
  CHECK_THAT(creating({table()}), Contains("gradient"));
  CHECK(STATUS_OF(optimizer_for({relu(context, data)}, STW_SGD, 1)) == STW_ERROR_AUTOGRAD);
  CHECK_THAT(creating({learned(borrow(context, {1}, constant))}), Contains("read-only"));
  CHECK_THAT(creating({data, data}), Contains("overlap"));
  CHECK_THAT(creating({data, learned(slice(context, detach(context, data), 0, 1, 2, 1))}),
             Contains("overlap"));
  CHECK_THAT(creating({learned(expand(context, f32({1}), {2}))}), Contains("overlap"));

  const Optimizer optimizer = optimizer_for({data}, STW_SGD, 1);
  CHECK_THAT(REPORT_OF(optimizer.add_group(context, {data}, optimizer_options(STW_ADAM))),
             Contains("overlap"));
  CHECK(optimizer.group_count() == 1);
}

TEST_CASE_METHOD(Fixture, "views of one storage are parameters unless they overlap") {
  const Tensor buffer = full(context, STW_F32, {40}, 0);
  const auto part = [&](int64_t first, int64_t last) {
    return learned(slice(context, buffer, 0, first, last, 1));
  };
  const Optimizer optimizer = optimizer_for({part(20, 30), part(5, 5), part(0, 10)}, STW_SGD, 1);
  const auto adding = [&](const Tensors& parameters) {
    return STATUS_OF(optimizer.add_group(context, parameters, optimizer_options(STW_SGD)));
  };
  for (const Tensor& misfit : {part(9, 12), part(12, 21), part(22, 23), part(15, 35), part(0, 1)})
    CHECK(adding({part(35, 40), misfit}) == STW_ERROR_ARGUMENT);
  CHECK(adding({part(35, 40), part(10, 20), part(30, 35)}) == STW_OK);
}

TEST_CASE_METHOD(Fixture, "a setting out of range is named") {
  const Tensor data = learned(table());
  using Options = stw_optimizer_options;
  const auto check = [&](stw_algorithm algorithm, double Options::*field, double value,
                         const char* name) {
    Options options = optimizer_options(algorithm);
    options.*field = value;
    const Failure failure = FAILURE_OF(Optimizer(context, {data}, options));
    CAPTURE(name, value);
    CHECK(failure.status == STW_ERROR_ARGUMENT);
    CHECK_THAT(failure.message, Contains(name));
  };
  const Optimizer optimizer = optimizer_for({data}, STW_SGD, 1);
  for (const double bad : {-1.0, kNan}) {
    check(STW_SGD, &Options::learning_rate, bad, "learning_rate");
    check(STW_SGD, &Options::weight_decay, bad, "weight_decay");
    check(STW_SGD, &Options::clip_value, bad, "clip_value");
    check(STW_SGD, &Options::momentum, bad, "momentum");
    check(STW_ADAGRAD, &Options::initial_accumulator, bad, "initial_accumulator");
    check(STW_ADAM, &Options::epsilon, bad, "epsilon");
    CHECK_THAT(REPORT_OF(optimizer.set_learning_rate(context, 0, bad)), Contains("learning_rate"));
    CHECK_THAT(REPORT_OF(optimizer.set_clip_norm(context, bad)), Contains("max_norm"));
  }
  check(STW_ADAM, &Options::beta1, 1, "beta1");
  check(STW_ADAMW, &Options::beta2, 1, "beta2");
  check(STW_RMSPROP, &Options::alpha, 1, "alpha");
  check(99, &Options::learning_rate, 1, "algorithm");
  Options options = optimizer_options(STW_SGD);
  options.nesterov = 1;
  CHECK_THAT(REPORT_OF(Optimizer(context, {data}, options)), Contains("momentum"));
  options.sparse_rule = 9;
  CHECK_THAT(REPORT_OF(Optimizer(context, {data}, options)), Contains("sparse_rule"));
  CHECK_THAT(REPORT_OF(optimizer.set_learning_rate(context, 1, 1)), Contains("group"));
  CHECK(optimizer.learning_rate(0) == 1);
}

}  // namespace
}  // namespace strewn::tests
