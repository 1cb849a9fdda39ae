// Compiled runs and steps, against the eager calls that they stand for.

#include <thread>

#include "runtime/graph_fixture.hpp"
#include "runtime/heap_count.hpp"

namespace strewn::tests {
namespace {

// A 32-bit process runs the nodes one by one.
constexpr bool kCompiles = sizeof(void*) == 8;

struct CompiledFixture : GraphFixture {
  // What a call takes from the heap, which is nothing unless it compiles.
  template <class Call>
  static int64_t allocations_of(const Call& call) {
    const int64_t before = heap_allocations();
    call();
    return heap_allocations() - before;
  }

  // One that cannot be compiled would be tried again at its second call.
  template <class Call>
  static bool compiles_once(const Call& call) {
    const int64_t first = allocations_of(call);
    return first > 100 && allocations_of(call) < 20;
  }

  template <class Call>
  static int64_t peak_bytes_of(const Call& call) {
    stw_memory_reset_peak();
    const int64_t before = stw_memory_count(STW_LIVE_BYTES);
    call();
    return stw_memory_count(STW_PEAK_BYTES) - before;
  }
};

TEST_CASE_METHOD(CompiledFixture, "random programs give the eager bits at every batch size") {
  check_random_runs(GENERATE(Catch::Generators::range(0, 40)));
}

TEST_CASE_METHOD(CompiledFixture, "random programs take the eager steps at every batch size") {
  check_random_steps(GENERATE(Catch::Generators::range(100, 160)));
}

TEST_CASE_METHOD(CompiledFixture, "those programs are compiled, and not only run node by node") {
  const int seed = GENERATE(Catch::Generators::range(100, 160));
  CAPTURE(seed);
  Draw draw(seed);
  const RandomProgram program(context, seed, true);
  const Tensors inputs = program.draw_inputs(draw, 20);
  const Graph graph = capture_of(inputs, std::cref(program));
  const Optimizer optimizer = optimizer_for(program.weights(), STW_SGD, 0.01);
  graph.plan(context);  // which also takes from the heap
  CHECK(compiles_once([&] { graph.step(context, optimizer, inputs); }) == kCompiles);
  const NoGrad serving(context);
  CHECK(compiles_once([&] { graph.run(context, inputs); }) == kCompiles);
}

TEST_CASE_METHOD(CompiledFixture, "a step may give a reversed view of what its update reads") {
  const auto loss_and_view = [&](const Tensor& table, const Tensors& in) {
    const Tensor weights = sin(context, in[1]);
    const Tensor bags = embedding_bag(context, table, in[0], {}, weights, STW_REDUCE_SUM);
    const Tensor reversed = slice(context, weights, 1, -1, INT64_MIN, -1);
    return Tensors{
        sum(context, bags, {}), reversed,
        transpose(context, slice(context, cos(context, weights), 1, -1, INT64_MIN, -1), {})};
  };
  const Tensor tables[] = {learned(full(context, STW_F32, {50, 4}, 1)),
                           learned(full(context, STW_F32, {50, 4}, 1))};
  const Tensors inputs = {random_integers(context, STW_I64, {1000, 5}, 0, 50),
                          random_uniform(context, STW_F32, {1000, 5}, 0, 1)};
  capture_of(inputs, std::bind_front(loss_and_view, tables[0]))
      .step(context, optimizer_for({tables[0]}, STW_SGD, 0.1), inputs);
  backward(context, loss_and_view(tables[1], inputs)[0]);
  optimizer_for({tables[1]}, STW_SGD, 0.1).step(context);
  CHECK((bytes(tables[0]) == bytes(tables[1])));
}

TEST_CASE_METHOD(CompiledFixture,
                 "memory does not grow with the depth of a chain whose layers are each summed") {
  const Graph graph = capture_of({f32({1, 2}, {0, 0})}, [&](const Tensors& in) {
    Tensors outputs;
    for (Tensor x = in[0]; outputs.size() < 12;)
      outputs.push_back(max(context, x = abs(context, x), {0}));
    return outputs;
  });
  const Tensors inputs = {full(context, STW_F32, {5 << 10, 1 << 8}, 1)};  // 5 MB
  CHECK(peak_bytes_of([&] { graph.run(context, inputs); }) < 20 << 20);
}

TEST_CASE_METHOD(CompiledFixture, "sizes that were never seen need no compiling, ragged ones too") {
  Draw draw(0);
  const Tensor table = learned(random_normal(context, STW_F32, {50, 8}, 0, 1));
  const auto inputs_of = [&](int64_t bags, int64_t ids) {
    return Tensors{
        random_integers(context, STW_I64, {ids}, 0, 50),
        cast(context, range(context, STW_F32, 0, static_cast<double>(bags + 1), 1), STW_I64),
        full(context, STW_F32, {bags, 8}, 1)};
  };
  const Graph graph = capture_of(inputs_of(2, 5), [&](const Tensors& in) {
    const Tensor bags = embedding_bag(context, table, in[0], in[1], {}, STW_REDUCE_MEAN,
                                      {.include_last_offset = true});
    return Tensors{squared_loss(context, tanh(context, bags), in[2])};
  });
  const Optimizer optimizer = optimizer_for({table}, STW_SGD, 0.1);
  const auto allocations = [&](int64_t bags, int64_t ids) {
    const Tensors inputs = inputs_of(bags, ids);
    return allocations_of([&] { graph.step(context, optimizer, inputs); });
  };
  const int64_t compiling = allocations(30, 300);
  allocations(32, 410);
  const int64_t warm = allocations(32, 410);  // those of the C++ wrapper
  CHECK((warm < compiling || !kCompiles));
  for (int turn = 0; turn < 20; ++turn)
    CHECK(allocations(draw.between(10, 100), draw.between(120, 1500)) == warm);
}

TEST_CASE_METHOD(CompiledFixture,
                 "sizes that do not fit fail as the eager call does, whatever ran before") {
  const auto pairs = [&](const Tensors& in) {
    return Tensors{add(context, reshape(context, in[0], {-1, 2}), in[1])};
  };
  const auto inputs_of = [&](int64_t flat, int64_t rows) {
    return Tensors{full(context, STW_F32, {flat}, 1), full(context, STW_F32, {rows, 2}, 2)};
  };
  const Graph graph = capture_of(inputs_of(4, 2), pairs);
  for (const int64_t rows : {20, 24, 31, 40})
    CHECK(values(graph.run(context, inputs_of(2 * rows, rows))[0]) == Values(2 * rows, 3));
  for (const Tensors& inputs : {inputs_of(51, 25), inputs_of(50, 26)}) {
    CHECK(STATUS_OF(pairs(inputs)) == STW_ERROR_SHAPE);
    CHECK(REPORT_OF(graph.run(context, inputs)) == REPORT_OF(pairs(inputs)));
  }
}

TEST_CASE_METHOD(CompiledFixture, "a size that is clamped is right on both sides of the clamp") {
  const auto middle = [&](const Tensors& in) {
    return Tensors{exp(context, slice(context, in[0], 0, -50, 60, 1))};
  };
  const Graph graph = capture_of({f32({0})}, middle);
  for (int64_t turn = 1; turn < 130; ++turn) {
    const Tensors inputs = {random_uniform(context, STW_F32, {turn * 37 % 131}, 0, 1)};
    CHECK((all_bytes(graph.run(context, inputs)) == all_bytes(middle(inputs))));
  }
}

TEST_CASE_METHOD(CompiledFixture,
                 "a bad index in a later tile gives the eager error, and changes nothing") {
  const Tensor weights = learned(random_normal(context, STW_F32, {10, 64}, 0, 1));
  const auto loss = [&](const Tensors& in) {
    const Tensor rows = dropout(context, embedding(context, weights, in[0]), 0.5);
    return Tensors{sum(context, row_dots(context, rows, embedding(context, weights, in[1])), {})};
  };
  const Graph graph = capture_of({i64({0}), i64({0})}, loss);
  const Optimizer optimizer = optimizer_for({weights}, STW_SGD, 1);
  Values first(600, 1), second(600, 2);
  graph.step(context, optimizer, {i64(first), i64(second)});
  first[590] = 10;
  second[3] = -1;
  const Bytes before = bytes(weights);
  const int64_t seed = context.seed();
  const Failure failure = FAILURE_OF(graph.step(context, optimizer, {i64(first), i64(second)}));
  CHECK(failure.fields() == "embedding: indices, value 10, position 590, limit 10");
  CHECK((bytes(weights) == before));
  CHECK(context.seed() == seed);
  CHECK(failure.message == FAILURE_OF(loss({i64(first), i64(second)})).message);
}

TEST_CASE_METHOD(CompiledFixture,
                 "a chain holds a tile of its values, and a node that depends on data parts two") {
  set_threads(2);
  const bool parted = GENERATE(false, true);
  const auto chains = [&](const Tensors& in) {
    Tensor x = in[0];
    for (int i = 0; i < 20; ++i) {
      x = sin(context, x);
      if (parted && i == 10) x = mask_select(context, x, equal(context, x, x));
    }
    return Tensors{x};
  };
  const Graph graph = capture_of({f32({1, 2}, {0, 0})}, chains);
  const Tensors inputs = {random_uniform(context, STW_F32, {1 << 10, 1 << 8}, 0, 1)};
  CHECK((all_bytes(graph.run(context, inputs)) == all_bytes(chains(inputs))));
  if (!parted && kCompiles)
    CHECK(peak_bytes_of([&] { graph.run(context, inputs); }) < (5 << 20) / 4);
}

TEST_CASE_METHOD(CompiledFixture, "a packed weight follows a change to the weight") {
  const Tensor weight = full(context, STW_F32, {3, 2}, 1);
  const Graph graph = capture_of({f32({1, 2}, {0, 0})}, [&](const Tensors& in) {
    return Tensors{linear(context, in[0], weight, {})};
  });
  for (const double value : {1, 2, 3}) {
    fill(context, weight, value);
    CHECK(values(graph.run(context, {full(context, STW_F32, {8, 2}, 1)})[0]) ==
          Values(24, 2 * value));
  }
}

TEST_CASE_METHOD(CompiledFixture, "threads compile and run one graph at sizes of their own",
                 "[threads]") {
  const RandomProgram program(context, 7, false);
  Draw first(0);
  const Graph graph = capture_of(program.draw_inputs(first, 3), std::cref(program));
  struct Job {
    Tensors inputs, outputs;
  };
  std::vector<Job> jobs(48);
  for (Job& job : jobs) job.inputs = program.draw_inputs(first, first.between(1, 200));
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (size_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      const Context own;
      for (size_t i = thread; i < jobs.size(); i += 4)
        jobs[i].outputs = graph.run(own, jobs[i].inputs);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Job& job : jobs) CHECK((all_bytes(job.outputs) == all_bytes(program(job.inputs))));
}

}  // namespace
}  // namespace strewn::tests
