// The C API of graphs, and their memory. bindings/python/tests/graphs has the rest.

#include <thread>

#include "runtime/heap_count.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

struct GraphFixture : Fixture {
  // The loss and the sums of bags of `weights`, against targets.
  Graph bag_model() const {
    const Tensor ids = i64({1, 2}, {0, 1});
    const Tensor targets = f32({1, 2}, {0, 0});
    Capture capture(context);
    capture.input("ids", ids);
    capture.input("targets", targets, {-1, 2});
    capture.parameter("table", weights);
    const Tensor sums = sum(context, take(context, weights, ids, 0), {1});
    capture.output("loss", squared_loss(context, sums, targets));
    capture.output("sums", sums);
    return capture.end();
  }

  Tensor weights = learned(table());
};

TEST_CASE_METHOD(GraphFixture, "a graph lists its values, its nodes and its plan") {
  const Graph graph = bag_model();
  const Graph::Declaration targets = graph.inputs().at(1);
  CHECK(targets.name == "targets");
  CHECK(targets.dtype == STW_F32);
  CHECK(Shape{targets.shape->at(0).size, targets.shape->at(1).size} == Shape{-1, 2});
  CHECK(graph.outputs().at(0).shape->empty());
  CHECK(graph.initializer_names() == std::vector<std::string>{"table"});
  CHECK(graph.nodes().at(0).op == "take");
  CHECK(graph.nodes().at(2).inputs == std::vector<std::string>{"sums", "targets"});
  CHECK(graph.plan(context).at(0).op == "bag");
  CHECK(graph.profile(context, {i64({1, 1}, {3}), f32({1, 2}, {0, 0})}).size() == 2);
  graph.set_metadata(context, "task", "bags");
  CHECK(graph.copy(context).metadata("task") == "bags");
}

TEST_CASE_METHOD(Fixture, "a TrainingStep captures once, and trains and draws as eager calls do") {
  const auto trained = [&](bool captured) {
    const Tensor weights = learned(table());
    const Optimizer optimizer = optimizer_for({weights}, STW_SGD, 0.125);
    int64_t calls = 0;
    const auto loss_of = [&](const Tensor& ids) {
      ++calls;
      return sum(context, dropout(context, take(context, weights, ids, 0), 0.5), {});
    };
    TrainingStep step(context, optimizer, loss_of);
    context.set_seed(7);
    std::string losses;
    for (const Tensor& ids : {i64({0, 3, 3}), i64({1}), i64({2, 0, 1, 2})}) {
      const Tensor loss = captured ? step(ids) : loss_of(ids);
      losses += text(loss) + " ";
      if (captured) continue;
      backward(context, loss);
      optimizer.step(context);
    }
    CHECK(calls == (captured ? 1 : 3));
    return losses + text(weights);
  };
  CHECK(trained(true) == trained(false));
}

TEST_CASE_METHOD(GraphFixture, "a step trains a copy, and leaves the original") {
  const Graph graph = bag_model();
  const Graph tuned = graph.copy(context);
  const Optimizer optimizer = optimizer_for(tuned.parameters(context), STW_SGD, 0.5);
  const Tensors outputs = tuned.step(context, optimizer, {i64({1, 1}, {-1}), f32({1, 2}, {5, 4})});
  CHECK(text(outputs[0]) == "10");
  CHECK(text(tuned.initializer(context, "table")) == "[[1,2],[3,4],[5,6],[6,6]]");
  CHECK(text(weights) == "[[1,2],[3,4],[5,6],[7,8]]");
}

TEST_CASE_METHOD(GraphFixture, "a run refuses bad handles and counts, and nulls its outputs") {
  const Graph graph = bag_model();
  const Tensor ids = i64({1, 1}, {0});
  stw_tensor* inputs[] = {ids.get(), nullptr};
  stw_tensor* outputs[] = {ids.get(), ids.get()};
  const auto message = [&](stw_status status) {
    return status == STW_ERROR_ARGUMENT ? std::string(stw_error_message(context.get())) : "";
  };
  CHECK(message(stw_graph_run(context.get(), graph.get(), inputs, 2, outputs, 2)) ==
        "graph_run: targets is null");
  CHECK((outputs[0] == nullptr && outputs[1] == nullptr));
  CHECK(message(stw_graph_run(context.get(), graph.get(), inputs, 1, outputs, 2)) ==
        "graph_run: input_count is 1, and the graph has 2");
  CHECK(message(stw_graph_run(context.get(), nullptr, inputs, 2, outputs, 2)) ==
        "graph_run: graph is null");
  inputs[1] = ids.get();
  CHECK(message(stw_graph_run(context.get(), graph.get(), inputs, 2, outputs, 1)) ==
        "graph_run: output_count is 1, and the graph has 2");
  CHECK(message(stw_graph_step(context.get(), graph.get(), nullptr, inputs, 2, outputs, 2)) ==
        "graph_step: optimizer is null");
  CHECK(stw_graph_node_operator(graph.get(), 3) == nullptr);
  CHECK(stw_graph_input_name(nullptr, 0) == nullptr);

  stw_graph* plan = nullptr;
  context.check(stw_graph_plan(context.get(), graph.get(), &plan));
  CHECK_THAT(REPORT_OF(Graph::adopt(plan).copy(context)), Contains("only shows a plan"));
}

TEST_CASE_METHOD(GraphFixture,
                 "a captured call refuses what the eager one does, and adds nothing") {
  const Tensor data = table();
  Capture capture(context);
  capture.input("data", data);
  stw_tensor* out = data.get();
  CHECK(stw_relu(context.get(), nullptr, &out) == STW_ERROR_ARGUMENT);
  CHECK(out == nullptr);
  CHECK(stw_relu(context.get(), data.get(), nullptr) == STW_ERROR_ARGUMENT);
  CHECK(stw_concat(context.get(), nullptr, 2, 0, &out) == STW_ERROR_ARGUMENT);
  CHECK(stw_reshape(context.get(), data.get(), nullptr, 9, &out) == STW_ERROR_SHAPE);
  CHECK(STATUS_OF(take(context, data, data, 0)) == STW_ERROR_DTYPE);
  CHECK(STATUS_OF(Capture(context)) == STW_ERROR_ARGUMENT);
  const Graph graph = capture.end();
  CHECK(graph.nodes().empty());
  CHECK(graph.initializer_names().empty());
  CHECK(STATUS_OF(capture.end()) == STW_ERROR_ARGUMENT);
}

TEST_CASE_METHOD(GraphFixture, "a warm run and a warm step take no memory from the system") {
  stw_memory_trim();  // a cache that other tests have filled would give blocks back
  const Graph graph = bag_model();
  const Optimizer optimizer = optimizer_for({weights}, STW_ADAM, 0.1);
  const Tensor ids = i64({2, 2}, {0, 1, 2, 3});
  const Tensor targets = f32({2, 2}, {1, 2, 3, 4});
  const auto allocations = [&] {
    const int64_t before = heap_allocations() + stw_memory_count(STW_SYSTEM_ALLOCATIONS);
    stw_tensor* inputs[] = {ids.get(), targets.get()};
    stw_tensor* outputs[4] = {};
    context.check(stw_graph_run(context.get(), graph.get(), inputs, 2, outputs, 2));
    context.check(
        stw_graph_step(context.get(), graph.get(), optimizer.get(), inputs, 2, outputs + 2, 2));
    for (stw_tensor* output : outputs) stw_tensor_release(output);
    return heap_allocations() + stw_memory_count(STW_SYSTEM_ALLOCATIONS) - before;
  };
  CHECK(allocations() > 0);
  allocations();
  CHECK(allocations() == 0);
}

TEST_CASE_METHOD(GraphFixture, "contexts serve one graph while its table is replaced",
                 "[threads]") {
  const Graph graph = bag_model();
  const Tensors inputs = {i64({1, 2}, {0, 3}), f32({1, 2}, {0, 0})};
  const Tensors tables = {table(), full(context, STW_F32, {4, 2}, 1)};
  std::atomic<int64_t> wrong = 0;
  std::vector<std::thread> servers;
  servers.reserve(3);
  for (int i = 0; i < 3; ++i) {
    servers.emplace_back([&] {
      const Context own;
      for (int run = 0; run < 2000; ++run) {
        const std::vector<float> sums = read<float>(own, graph.run(own, inputs)[1]);
        wrong += sums != std::vector<float>{8, 10} && sums != std::vector<float>{2, 2};
      }
    });
  }
  for (int turn = 0; turn < 2000; ++turn) graph.set_initializer(context, "table", tables[turn % 2]);
  for (std::thread& server : servers) server.join();
  CHECK(wrong == 0);
  CHECK(text(graph.run(context, inputs)[1]) == "[[2,2]]");
}

TEST_CASE_METHOD(Fixture, "a step finds the total, or the error, after other scalars") {
  using Names = std::pair<const char*, const char*>;
  const auto [first, second] =
      GENERATE(Names("data_loss", "total_loss"), Names("mean_score", "mse"));
  const Tensor weight = learned(f32({1}));
  Capture capture(context);
  const Tensor part = sum(context, weight, {});
  capture.output(first, part);
  capture.output(second, add(context, part, part));
  capture.end().step(context, optimizer_for({weight}, STW_SGD, 1), {});
  CHECK(text(weight) == "[-1]");
}

TEST_CASE_METHOD(Fixture, "a look at a loaded model's weight does not make it drop out") {
  const Tensor ones = learned(full(context, STW_F32, {64}, 1));
  Capture capture(context);
  capture.parameter("ones", ones);
  capture.output("least", min(context, dropout(context, ones, 0.5), {}));
  const auto file = read<uint8_t>(context, capture.end().save_bytes(context));
  const Graph graph = Graph::load_bytes(context, file.data(), std::ssize(file));
  const Tensor weight = graph.initializer(context, "ones");
  CHECK(text(graph.run(context, {})[0]) == "1");
  const Optimizer optimizer = optimizer_for({weight}, STW_SGD, 1);
  CHECK(text(graph.run(context, {})[0]) == "0");
}

TEST_CASE_METHOD(Fixture, "a graph casts only the rows that its lookups read") {
  const Tensor half = learned(reshape(context, range(context, STW_F16, 0, 200, 1), {100, 2}));
  const Tensor ids = i64({1, 2}, {99, 3});
  Capture capture(context);
  capture.input("ids", ids);
  const Tensor wide = cast(context, half, STW_F32);
  const Tensor bag = embedding_bag(context, wide, ids, {}, {}, STW_REDUCE_SUM);
  capture.output("loss", add(context, take(context, wide, ids, 0), bag));
  const Graph graph = capture.end();
  CHECK(std::ranges::count(graph.plan(context), "cast_rows", &Graph::Node::op) == 2);
  CHECK_THAT(REPORT_OF(graph.run(context, {i64({1, 1}, {100})})),
             Contains("embedding_bag: indices"));
  const Tensors outputs =
      graph.step(context, optimizer_for({half}, STW_SGD, 1), {i64({1, 2}, {5, 7})});
  CHECK(text(outputs[0]) == "[[[34,37],[38,41]]]");
  CHECK(text(slice(context, half, 0, 5, 8, 1)) == "[[7,8],[12,13],[11,12]]");
}

TEST_CASE_METHOD(Fixture, "a step lowers an objective whose loss is only reported") {
  const Tensor weight = learned(f32({1}));
  Capture capture(context);
  const Tensor objective = sum(context, weight, {});
  capture.output("objective", objective);
  capture.output("loss", detach(context, objective));
  capture.end().step(context, optimizer_for({weight}, STW_SGD, 1), {});
  CHECK(text(weight) == "[0]");
}

}  // namespace
}  // namespace strewn::tests
