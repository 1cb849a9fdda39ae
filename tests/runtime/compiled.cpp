// Compiled runs and steps, against the eager calls that they stand for.

#include <thread>

#include "runtime/heap_count.hpp"
#include "runtime/random_program.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// A 32-bit process runs the nodes one by one.
constexpr bool kCompiles = sizeof(void*) == 8;

struct CompiledFixture : Fixture {
  template <class Function>
  Graph capture_of(const Tensors& examples, const Function& function) const {
    Capture capture(context);
    for (size_t i = 0; i < examples.size(); ++i)
      capture.input("input " + std::to_string(i), examples[i]);
    const Tensors outputs = function(examples);
    for (size_t i = 0; i < outputs.size(); ++i)
      capture.output(i == 0 ? "loss" : "output " + std::to_string(i), outputs[i]);
    return capture.end();
  }

  std::vector<Bytes> all_bytes(const Tensors& tensors) const {
    std::vector<Bytes> all;
    for (const Tensor& tensor : tensors) all.push_back(bytes(tensor));
    return all;
  }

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

// The first size is compiled alone, and the others as ranges. Some are revisited.
std::vector<int64_t> batch_sizes(Draw& draw) {
  return {draw.between(2, 40),    draw.between(40, 130), 1, draw.between(2, 9),
          draw.between(190, 420), draw.between(40, 130), 0, 37};
}

TEST_CASE_METHOD(CompiledFixture, "random programs give the eager bits at every batch size") {
  const int seed = GENERATE(Catch::Generators::range(0, 40));
  CAPTURE(seed);
  Draw draw(seed);
  set_threads(draw.between(1, 3));
  const RandomProgram program(context, seed, false);
  const Graph graph = capture_of(program.draw_inputs(draw, 3), std::cref(program));
  graph.set_schedule(context, draw.below(3));
  for (const int64_t batch : batch_sizes(draw)) {
    CAPTURE(batch);
    const Tensors inputs = program.draw_inputs(draw, batch);
    context.set_seed(batch);
    const std::vector<Bytes> eager = all_bytes(program(inputs));
    const int64_t next_seed = context.seed();
    context.set_seed(batch);
    REQUIRE((all_bytes(graph.run(context, inputs)) == eager));
    CHECK(context.seed() == next_seed);
  }
}

TEST_CASE_METHOD(CompiledFixture, "random programs take the eager steps at every batch size") {
  const int seed = GENERATE(Catch::Generators::range(100, 160));
  CAPTURE(seed);
  Draw draw(seed);
  set_threads(draw.between(1, 3));
  const RandomProgram eager(context, seed, true), compiled(context, seed, true);
  stw_optimizer_options options =
      optimizer_options(draw.among({STW_SGD, STW_ADAGRAD, STW_ROWWISE_ADAGRAD, STW_ADAM}));
  options.sparse_rule = draw.one_in(4) ? STW_SPARSE_DENSE : STW_SPARSE_LAZY;
  const Optimizer optimizers[] = {{context, eager.weights(), options},
                                  {context, compiled.weights(), options}};
  const Graph graph = capture_of(compiled.draw_inputs(draw, 3), std::cref(compiled));
  graph.set_schedule(context, draw.below(3));
  for (const int64_t batch : batch_sizes(draw)) {
    CAPTURE(batch);
    const double rate = draw.real(0.001, 0.01);
    for (const Optimizer& optimizer : optimizers) optimizer.set_learning_rate(context, 0, rate);
    const Tensors inputs = eager.draw_inputs(draw, batch);
    context.set_seed(batch);
    const Tensors outputs = eager(inputs);
    const std::vector<Bytes> expected = all_bytes(outputs);
    backward(context, outputs[0]);
    optimizers[0].step(context);
    context.set_seed(batch);
    REQUIRE((all_bytes(graph.step(context, optimizers[1], inputs)) == expected));
    REQUIRE((all_bytes(compiled.weights()) == all_bytes(eager.weights())));
  }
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
