// Readers, a trainer that grows its table, and a saver, all at once and with no lock of their own.
//
// Each step adds 1 to every element of two parameters, so a result that mixes steps shows it.
#include <atomic>
#include <mutex>
#include <thread>

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

constexpr int64_t kFirstRows = 600, kRowWidth = 16, kStepsPerRow = 3;

bool is_uniform(const std::vector<float>& all, float value) {
  return std::ranges::count(all, value) == std::ssize(all);
}

class Service {
 public:
  explicit Service(const Context& context)
      : map_(context, STW_KEYS_INTEGER, kFirstRows),
        table_(parameter(context, full(context, STW_F32, {kFirstRows, kRowWidth}, 0))),
        dense_(parameter(context, full(context, STW_F32, {kRowWidth}, 0))),
        optimizer_(optimizer_for(context)),
        graph_(captured(context)) {
    graph_.set_key_map(context, "keys", map_);
  }

  void train(const Context& context, int64_t step) {
    if (step % kStepsPerRow == 0) {
      const Tensor values = full(context, STW_F32, {}, static_cast<double>(step));
      const Tensor grown = add_rows(context, {table()}, {values}, &optimizer_, map_,
                                    tensor(context, {1}, std::array{step}))[0];
      graph_.set_initializer(context, "table", grown);
      const std::lock_guard guard(handle_mutex_);
      table_ = grown;
    }
    const Tensor rows = embedding(context, table(), all_rows(context, map_.row_count()));
    const Tensor total = add(context, sum(context, rows, {}), sum(context, dense_, {}));
    backward(context, negate(context, total));
    optimizer_.step(context);
  }

  // Each of these gives the step that it saw, or -1 if it saw no whole one.

  float look_up(const Context& context) const {
    return step_of(read<float>(context, embedding(context, table(), all_rows(context))));
  }

  float run(const Context& context) const { return run(context, graph_, kFirstRows); }

  float save_checkpoint(const Context& context, const std::string& path) const {
    const Archive archive(context);
    archive.set_tensor(context, "table", table());
    archive.set_tensor(context, "dense", dense_);
    optimizer_.save_state(context, archive, "optimizer.");
    map_.save(context, archive, "keys.");
    archive.save(context, path);

    const Archive file = Archive::load(context, path);
    const Tensor table = file.tensor(context, "table"), dense = file.tensor(context, "dense");
    const float step = step_of(read<float>(context, table));
    const int64_t rows = table.shape()[0];
    // It checks that the state is that of these parameters.
    optimizer_for(context, parameter(context, table), parameter(context, dense))
        .load_state(context, file, "optimizer.");
    const bool whole = is_uniform(read<float>(context, dense), step) && fits(rows, step) &&
                       KeyMap::load(context, file, "keys.").row_count() == rows;
    return whole ? step : -1;
  }

  float save_graph(const Context& context, const std::string& path) const {
    if (run(context, graph_.copy(context), kFirstRows) < 0) return -1;
    graph_.save(context, path);
    const Graph file = Graph::load(context, path);
    const int64_t rows = file.key_map(context, "keys").row_count();
    const float step = run(context, file, rows);
    return file.initializer(context, "table").shape()[0] == rows && fits(rows, step) ? step : -1;
  }

 private:
  static Tensor all_rows(const Context& context, int64_t count = kFirstRows) {
    return range(context, STW_I64, 0, static_cast<double>(count), 1);
  }

  static float step_of(const std::vector<float>& all) {
    return is_uniform(all, all[0]) ? all[0] : -1;
  }

  // With or without the row that comes before the next step.
  static bool fits(int64_t rows, float step) {
    const auto steps = static_cast<int64_t>(step);
    return rows - kFirstRows == (steps + kStepsPerRow - 1) / kStepsPerRow ||
           rows - kFirstRows == steps / kStepsPerRow + 1;
  }

  static float run(const Context& context, const Graph& graph, int64_t rows) {
    const Tensors outputs = graph.run(context, {all_rows(context, rows)});
    const float step = step_of(read<float>(context, outputs[0]));
    return is_uniform(read<float>(context, outputs[1]), -step) ? step : -1;
  }

  // With so little momentum, each step is 1 all the same, and there is a state to save.
  static Optimizer optimizer_for(const Context& context, const Tensor& table, const Tensor& dense) {
    stw_optimizer_options options = optimizer_options(STW_SGD);
    options.learning_rate = 1;
    options.momentum = 1e-12;
    return {context, {table, dense}, options};
  }
  Optimizer optimizer_for(const Context& context) const {
    return optimizer_for(context, table_, dense_);
  }

  Graph captured(const Context& context) const {
    const Tensor rows = all_rows(context);
    Capture capture(context);
    capture.input("rows", rows);
    capture.parameter("table", table_);
    capture.output("found", embedding(context, table_, rows));
    capture.output("negated", negate(context, dense_));
    return capture.end();
  }

  // The mutex guards the variable, as for any that two threads share, and not the table.
  Tensor table() const {
    const std::lock_guard guard(handle_mutex_);
    return table_;
  }

  mutable std::mutex handle_mutex_;
  KeyMap map_;
  Tensor table_, dense_;
  Optimizer optimizer_;
  Graph graph_;
};

// What one thread has seen.
struct Witness {
  void watch(const std::stop_token& stop, const std::function<float(const Context&)>& look) {
    const Context context;
    context.set_recording(false);
    for (float last = 0; !stop.stop_requested() && problem.empty();) {
      float step = -1;
      problem = failure_of([&] { step = look(context); }).message;
      if (problem.empty() && step < last)
        problem = "step " + std::to_string(step) + " after " + std::to_string(last);
      steps_seen += step > last;
      last = step;
      std::this_thread::yield();
    }
    done = true;
  }

  std::string problem;
  std::atomic<int> steps_seen = 0;
  std::atomic<bool> done = false;
};

TEST_CASE_METHOD(Fixture, "8 readers and a saver see whole steps while a trainer grows its table") {
  constexpr int kReaders = 8, kLeastStepsSeen = 20;
  Service service(context);
  const TemporaryFolder folder;
  std::array<Witness, kReaders + 1> witnesses;
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i <= kReaders; ++i) {
      threads.emplace_back([&, i](const std::stop_token& stop) {
        int saves = 0;
        witnesses[i].watch(stop, [&](const Context& own) {
          if (i < kReaders) return i % 2 == 0 ? service.look_up(own) : service.run(own);
          return saves++ % 2 == 0 ? service.save_checkpoint(own, folder / "state.safetensors")
                                  : service.save_graph(own, folder / "model.onnx");
        });
      });
    }
    const auto has_seen_enough = [](const Witness& witness) {
      return witness.done || witness.steps_seen >= kLeastStepsSeen;
    };
    for (int64_t step = 0; !std::ranges::all_of(witnesses, has_seen_enough); ++step)
      service.train(context, step);
  }
  for (const Witness& witness : witnesses) CHECK(witness.problem == "");
}

TEST_CASE_METHOD(Fixture, "threads that step one graph with one optimizer lose no step") {
  const Tensor weight = learned(f32({0})), other = learned(f32({0}));
  Capture capture(context);
  capture.output("loss", sum(context, add(context, weight, other), {}));
  const Graph graph = capture.end();
  const Optimizer bystander = optimizer_for({other}, STW_SGD, 1);
  const Optimizer optimizer = optimizer_for({weight}, STW_SGD, 1);
  {
    std::vector<std::jthread> threads(4);
    std::ranges::generate(threads, [&] {
      return std::jthread([&] {
        const Context own;
        for (int step = 0; step < 200; ++step) {
          graph.step(own, optimizer, {});
          bystander.step(own);
        }
      });
    });
  }
  CHECK(text(weight) == "[-800]");
  CHECK(text(other) == "[0]");
}

}  // namespace
}  // namespace strewn::tests
