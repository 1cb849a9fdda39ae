// What the benchmarks' steps may ask of the GPU. The sizes are smaller than theirs, but take the
// same kernels. docs/cuda.md has these figures.

#include <functional>

#include "emulator.hpp"
#include "runtime/graph_fixture.hpp"

namespace strewn::tests {
namespace {

using Step = std::function<void()>;

constexpr int64_t kRows = 5000, kIds = 4096, kBags = 256, kWidth = 16, kTables = 26;

struct Steps : GraphFixture {
  Steps() { context = device_context(); }

  Tensor numbers(const Shape& shape) const { return random_uniform(context, STW_F32, shape, 0, 1); }
  Tensor ids(int64_t count) const { return random_integers(context, STW_I64, {count}, 0, kRows); }
  Tensor starts(int64_t size) const { return range(context, STW_I64, 0, kBags * size, size); }

  Step lookup() const {
    return [this, data = numbers({kRows, kWidth}), at = ids(kIds)] { take(context, data, at, 0); };
  }

  Step bag() const {
    return [this, data = numbers({kRows, kWidth}), at = ids(kIds), offsets = starts(kIds / kBags)] {
      embedding_bag(context, data, at, offsets, {}, STW_REDUCE_SUM);
    };
  }

  Step copy_of_rows() const {
    return [this, data = numbers({kRows, kWidth}), at = ids(kIds), rows = numbers({kIds, kWidth})] {
      index_copy(context, data, at, rows, 0);
    };
  }

  Step lookup_and_backward() const {
    return [this, data = learned(numbers({kRows, 2})), at = ids(kIds), given = numbers({kIds, 2})] {
      grad(context, take(context, data, at, 0), {data}, given);
    };
  }

  Step bag_step() const {
    const Tensor data = learned(numbers({kRows, kWidth}));
    return [=, this, optimizer = optimizer_for({data}, STW_ADAGRAD, 0.1), at = ids(kIds),
            offsets = starts(kIds / kBags), given = numbers({kBags, kWidth})] {
      backward(context, embedding_bag(context, data, at, offsets, {}, STW_REDUCE_SUM), given);
      optimizer.step(context);
    };
  }

  Step step_on_many_tables() const {
    Tensors tables, inputs;
    for (int64_t i = 0; i < kTables; ++i) {
      tables.push_back(learned(numbers({kRows, kWidth})));
      inputs.insert(inputs.begin() + i, ids(2 * kBags));
      inputs.push_back(starts(2));
    }
    const Tensor given = numbers({kBags, kTables * kWidth});
    const Graph graph = capture_of(inputs, [&](const Tensors& in) {
      const Tensors members(in.begin(), in.begin() + kTables),
          offsets(in.begin() + kTables, in.end());
      const Tensor bags =
          multi_embedding_bag(context, tables, members, offsets, {}, STW_REDUCE_SUM);
      return Tensors{row_dots(context, bags, given)};
    });
    return [=, this, optimizer = optimizer_for(tables, STW_ADAGRAD, 0.1)] {
      graph.step(context, optimizer, inputs);
    };
  }

  Step grid_and_backward() const {
    const HashGridOptions options{.levels = 4, .level_size = 4096};
    const Tensor data = learned(hash_grid_table(context, STW_F32, 3, 2, options));
    return [=, this, points = numbers({kIds, 3}), given = numbers({kIds, 8})] {
      grad(context, hash_grid(context, data, points, options), {data}, given);
    };
  }

  Step best_rows() const {
    return [this, data = numbers({4000, kWidth}), query = numbers({1, kWidth})] {
      search(context, data, query, {}, {}, {}, {}, 10);
    };
  }

  Step layer() const {
    return [this, data = numbers({kBags, 104}), weight = numbers({64, 104}), bias = numbers({64})] {
      linear(context, data, weight, bias, {STW_ACTIVATION_RELU});
    };
  }
};

struct Budget {
  const char* name;
  Step (Steps::*prepare)() const;
  int64_t kernels, graphs;
  int64_t kilobytes;  // of results, values in between and scratch memory
};

constexpr Budget kBudgets[] = {
    {"lookup", &Steps::lookup, 1, 1, 270},
    {"bag", &Steps::bag, 4, 1, 50},
    {"index_copy", &Steps::copy_of_rows, 3, 1, 370},
    {"lookup and backward", &Steps::lookup_and_backward, 13, 2, 340},
    {"bag step", &Steps::bag_step, 19, 3, 380},
    {"step on 26 tables", &Steps::step_on_many_tables, 23, 2, 1800},
    {"hash grid and backward", &Steps::grid_and_backward, 9, 2, 600},
    {"search", &Steps::best_rows, 3, 1, 20},
    {"linear with relu", &Steps::layer, 1, 1, 70},
};

emulator::Counts counts_of_warm_step(const Steps& steps, const Budget& budget) {
  const Step step = (steps.*budget.prepare)();
  step();
  emulator::counts = {};
  step();
  return emulator::counts;
}

TEST_CASE_METHOD(Steps, "a warm step replays a few graphs, with no allocation and no wait") {
  const Budget& budget =
      kBudgets[GENERATE(Catch::Generators::range(size_t{0}, std::size(kBudgets)))];
  CAPTURE(budget.name);
  const emulator::Counts counts = counts_of_warm_step(*this, budget);
  CHECK(counts.operations <= budget.kernels);
  CHECK(counts.graph_launches <= budget.graphs);
  CHECK(counts.graphs_made == 0);
  CHECK(counts.allocations == 0);
  CHECK(counts.waits == 0);
}

TEST_CASE_METHOD(Steps, "a step stays within its memory", "[uncached]") {
  const Budget& budget =
      kBudgets[GENERATE(Catch::Generators::range(size_t{0}, std::size(kBudgets)))];
  CAPTURE(budget.name);
  const int64_t kilobytes = counts_of_warm_step(*this, budget).allocated_bytes / 1000;
  CHECK(kilobytes > 0);
  CHECK(kilobytes <= budget.kilobytes);
}

}  // namespace
}  // namespace strewn::tests
