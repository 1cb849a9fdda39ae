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
