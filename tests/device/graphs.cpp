// Compiled runs and steps on a device.

#include "runtime/graph_fixture.hpp"

namespace strewn::tests {
namespace {

struct OnDevice : GraphFixture {
  OnDevice() { context = device_context(); }
};

TEST_CASE_METHOD(OnDevice, "random programs give the eager bits on a device") {
  check_random_runs(GENERATE(Catch::Generators::range(0, 6)));
}

TEST_CASE_METHOD(OnDevice, "random programs take the eager steps on a device") {
  check_random_steps(GENERATE(Catch::Generators::range(100, 108)));
}

TEST_CASE_METHOD(OnDevice,
                 "a compiled step reports a bad index as its node would, and is dropped") {
  const Tensor weights = learned(table());
  const Optimizer optimizer = optimizer_for({weights}, STW_SGD, 1);
  const Graph summed = capture_of({i64({0, 1})}, [&](const Tensors& in) {
    return Tensors{sum(context, negate(context, embedding(context, weights, in[0])), {})};
  });
  summed.step(context, optimizer, {i64({0, 0})});
  for (const Values& ids : {Values{1, 4}, Values{0, 2}, Values{9, 9, 9}})
    summed.step(context, optimizer, {i64(ids)});
  CHECK_THROWS_WITH(context.synchronize(), "embedding: indices[1] is 4, outside [0, 4)");
  summed.step(context, optimizer, {tensor(Context(), {3}, std::array<int64_t, 3>{3, 3, 3})});
  CHECK(text(weights) == "[[3,4],[3,4],[5,6],[10,11]]");
}

TEST_CASE_METHOD(OnDevice, "a compiled run comes after another context's write to its weights") {
  const Tensor weights = learned(f32({1}));
  const NoGrad unrecorded(context);
  const Graph graph = capture_of({f32({0})}, [&](const Tensors& in) {
    return Tensors{add(context, in[0], transfer(context, weights))};
  });
  const Context other = device_context();
  const NoGrad serving(other);
  const Tensor one = full(other, STW_F32, {1}, 1);
  graph.run(context, {f32({0})});
  copy_into(context, f32({5}), weights);
  CHECK(read<float>(other, graph.run(other, {one})[0]) == std::vector<float>{6});
}

TEST_CASE_METHOD(OnDevice, "a fault clears all the outputs of a run that ends in a large product") {
  const Tensor data = full(context, STW_F32, {4, 600}, 1),
               weight = full(context, STW_F32, {2, 600}, 1);
  const Graph graph = capture_of({i64({0})}, [&](const Tensors& in) {
    const Tensor row = embedding_bag(context, data, in[0], i64({0}), {}, STW_REDUCE_SUM);
    Tensors outputs = {negate(context, row)};
    while (outputs.size() < 9) outputs.push_back(negate(context, outputs.back()));
    outputs.push_back(linear(context, abs(context, row), weight, {}));
    return outputs;
  });
  const Tensor bad = i64({4});
  graph.run(context, {i64({0})});
  const Tensors outputs = graph.run(context, {bad});
  CHECK_THROWS(context.synchronize());
  for (const Tensor& output : outputs) CHECK(text(sum(context, abs(context, output), {})) == "0");
}

TEST_CASE_METHOD(OnDevice, "contexts with streams of their own share a compiled run") {
  const Tensor data = table();
  const Graph graph = capture_of({i64({0})}, [&](const Tensors& in) {
    return Tensors{negate(context, negate(context, take(context, data, in[0], 0)))};
  });
  const Context other = device_context();
  const Tensor first = graph.run(context, {i64({1})})[0], second = graph.run(other, {i64({3})})[0];
  CHECK(read<float>(other, second) == std::vector<float>{7, 8});
  CHECK(text(first) == "[[3,4]]");
}

}  // namespace
}  // namespace strewn::tests
