// Gradients that wait for a step, on any context.
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "a step applies the gradients of other contexts, once") {
  const Tensor data = learned(table());
  const Optimizer optimizer = optimizer_for({data}, STW_SGD, 1);
  const Context worker;
  backward(worker, embedding(worker, data, i64({0})));
  {
    const Context gone;
    backward(gone, embedding(gone, data, i64({0, 1})));
  }
  backward(context, embedding(context, data, i64({3})));
  CHECK(text(pending_grad(context, data)) == "[[0,0],[0,0],[0,0],[1,1]]");
  optimizer.step(context);
  CHECK(text(pending_grad(worker, data)) == "null");
  optimizer.step(worker);
  CHECK(text(data) == "[[-1,0],[2,3],[5,6],[6,7]]");
}

TEST_CASE_METHOD(Fixture, "a context clears its own gradients, and not those of one at work") {
  const Tensor data = learned(f32({1}));
  const Context worker;
  backward(worker, data);
  backward(context, square(context, data));
  clear_grad(context, data);
  optimizer_for({data}, STW_SGD, 1).step(context);
  CHECK(text(data) == "[0]");
}

TEST_CASE_METHOD(Fixture, "gradients that no step takes cost no more than their rows") {
  const bool one_context = GENERATE(true, false);
  const Tensor data = learned(full(context, STW_F32, {100'000, 8}, 0));
  const Tensor ids = range(context, STW_I64, 0, 100, 1);
  const int64_t before = stw_memory_count(STW_LIVE_BYTES);
  for (int round = 0; round < 1000; ++round) {
    const Context own = one_context ? context : Context();
    backward(own, square(own, add(own, embedding(own, data, ids), f32({1}))));
  }
  CHECK(stw_memory_count(STW_LIVE_BYTES) - before < 300'000);
  optimizer_for({data}, STW_SGD, 1).step(context);
  CHECK(values(embedding(context, data, i64({99, 100})))[0] == -2000);
}

TEST_CASE_METHOD(Fixture, "a step refuses a table that was replaced without its optimizer") {
  const Tensor old = learned(table());
  const Optimizer optimizer = optimizer_for({old}, STW_SGD, 1);
  const Tensor grown = add_rows(context, {old}, {f32({1, 2}, {9, 9})})[0];
  backward(context, embedding(context, grown, i64({4})));
  CHECK_THAT(REPORT_OF(optimizer.step(context)), Contains("was replaced"));
  clear_grad(context);
}

TEST_CASE_METHOD(Fixture, "dense gradients of 16 bits are summed in f32") {
  const Tensor weight = learned(full(context, STW_BF16, {}, 0));
  Tensor total = weight;
  for (int i = 1; i < 1024; ++i) total = add(context, total, weight);
  CHECK(gradient(total, weight) == "1024");
  for (int i = 0; i < 1024; ++i) backward(context, weight);
  CHECK(text(pending_grad(context, weight)) == "1024");
  clear_grad(context);
}

TEST_CASE_METHOD(Fixture, "a step refuses to miss a table that was made anew") {
  const Tensor bias = learned(f32({0, 0}));
  const Optimizer optimizer = optimizer_for({learned(table()), bias}, STW_SGD, 1);
  const Tensor anew = learned(concat(context, {table(), table()}, 0));
  backward(context, add(context, embedding(context, anew, i64({7})), bias));
  CHECK_THAT(REPORT_OF(optimizer.step(context)), Contains("a gradient and no optimizer"));
  CHECK(text(bias) == "[0,0]");
  const Optimizer another = optimizer_for({anew}, STW_SGD, 1);
  optimizer.step(context);
  another.step(context);
  CHECK(text(bias) == "[-1,-1]");
}

TEST_CASE_METHOD(Fixture, "the context that steps can discard a worker's batch") {
  const Tensor data = learned(f32({1}));
  const Context worker;
  backward(worker, data);
  clear_grad(context, data);
  optimizer_for({data}, STW_SGD, 1).step(context);
  CHECK(text(data) == "[1]");
}

TEST_CASE_METHOD(Fixture, "a bad batch is dropped for all the optimizers that it reached") {
  const Tensor first = learned(f32({1})), second = learned(f32({1}));
  const Optimizer one = optimizer_for({first}, STW_SGD, 1);
  const Optimizer other = optimizer_for({second}, STW_SGD, 1);
  backward(context, add(context, first, second), f32({kInfinity}));
  CHECK(STATUS_OF(one.step(context)) == STW_ERROR_AUTOGRAD);
  backward(context, add(context, first, second));
  other.step(context);
  one.step(context);
  CHECK(text(concat(context, {first, second}, 0)) == "[0,0]");
}

}  // namespace
}  // namespace strewn::tests
