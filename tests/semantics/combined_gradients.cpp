// Gradients that meet from several lookups, and products at the edges of their type.

#include <cmath>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "rows and single elements of one table step together, sparsely") {
  const Tensor data = learned(table());
  stw_optimizer_options options = optimizer_options(STW_SGD);
  options.learning_rate = 1;
  options.weight_decay = 0.5;
  backward(context, take(context, data, i64({0}), 0));
  backward(context, gather_nd(context, data, i64({2, 2}, {0, 1, 2, 0})));
  Optimizer(context, {data}, options).step(context);
  CHECK(text(data) == "[[-0.5,-1],[3,4],[1.5,3],[7,8]]");
}

TEST_CASE_METHOD(DeviceFixture, "state kept by row leaves other rows alone after gather_nd") {
  const Tensor data = learned(table());
  stw_optimizer_options options =
      optimizer_options(GENERATE(as<stw_algorithm>(), STW_ROWWISE_ADAGRAD, STW_ADAM));
  options.sparse_rule = STW_SPARSE_ROW_STEPS;
  options.weight_decay = 0.5;
  backward(context, gather_nd(context, data, i64({2, 2}, {3, 1, 9, 9}), {.mode = STW_INDEX_FILL}));
  Optimizer(context, {data}, options).step(context);
  CHECK(text(slice(context, data, 0, 0, 3, 1)) == "[[1,2],[3,4],[5,6]]");
  CHECK(values(data)[7] < 8);
}

TEST_CASE_METHOD(DeviceFixture, "ids after the last offset are ignored in a sum of gradients too") {
  const Tensor data = learned(table());
  for (int i = 0; i < 2; ++i) {
    backward(context, embedding_bag(context, data, i64({0, 1, 2, -1}), i64({0, 1, 3}), {},
                                    STW_REDUCE_SUM, {.include_last_offset = true}));
  }
  CHECK(text(pending_grad(context, data)) == "[[2,2],[2,2],[2,2],[0,0]]");
}

TEST_CASE_METHOD(DeviceFixture, "a bag's weights and its table can have an optimizer each") {
  const Tensor data = learned(table());
  const Tensor weights = learned(f32({0.5, 2}));
  backward(context, embedding_bag(context, data, i64({0, 2}), i64({0}), weights, STW_REDUCE_SUM));
  optimizer_for({weights}, STW_SGD, 1).step(context);
  optimizer_for({data}, STW_SGD, 1).step(context);
  CHECK(text(weights) == "[-2.5,-9]");
  CHECK(text(data) == "[[0.5,1.5],[3,4],[3,4],[7,8]]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a product's gradient survives infinities, overflow and underflow") {
  const auto of_product = [&](const Values& factors) {
    const Tensor data = learned(f32(factors));
    const Tensor ends = i64({0, static_cast<double>(factors.size())});
    return gradient(segment_reduce(context, data, ends, {}, STW_REDUCE_PROD).out, data);
  };
  CHECK(of_product({1e-25, 1e-25}) == "[1e-25,1e-25]");
  CHECK(of_product({1e20, 1e20}) == "[1e+20,1e+20]");
  CHECK(of_product({0, 1e20, 1e20}) == "[inf,0,0]");
  CHECK(of_product({-HUGE_VAL, 2}) == "[2,-inf]");
  CHECK(of_product({NAN, 2}) == "[2,nan]");

  const Tensor data = learned(f32({HUGE_VAL, NAN, 2}));
  CHECK(gradient(index_reduce(context, data, i64({2}), f32({3}), 0, STW_REDUCE_PROD), data) ==
        "[1,1,3]");
}

}  // namespace
}  // namespace strewn::tests
