// Captured programs beside the eager calls that they stand for, on the context's device.
#pragma once

#include "runtime/random_program.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {

struct GraphFixture : Fixture {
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

  void check_random_runs(int seed) const {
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

  void check_random_steps(int seed) const {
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

  // The first size is compiled alone, and the others as ranges. Some are revisited.
  static std::vector<int64_t> batch_sizes(Draw& draw) {
    return {draw.between(2, 40),    draw.between(40, 130), 1, draw.between(2, 9),
            draw.between(190, 420), draw.between(40, 130), 0, 37};
  }
};

}  // namespace strewn::tests
