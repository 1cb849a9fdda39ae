#include "compile/executor.hpp"

#include <set>

namespace stw::compile {
namespace {

// Tracing one costs time for each value of the graph, so later ones are not compiled.
constexpr size_t kMaxStretches = 256;

// `outputs` are the graph's if the stretch ends it, and are otherwise what later nodes read.
Stretch::Definition define(const Program& program, std::span<const Program::Step> steps,
                           const std::function<bool(const Tensor&)>& is_constant) {
  Stretch::Definition definition = {steps};
  std::set<Slot> read, made;
  for (const Program::Step& step : steps) {
    read.insert(step.operands.begin(), step.operands.end());
    for (Slot i = 0; i < step.result_count; ++i) made.insert(step.results + i);
    for (const Slot slot : step.last_uses) made.erase(slot);
  }
  definition.outputs.assign(made.begin(), made.end());
  if (&steps.back() == &program.steps().back()) {
    definition.outputs.assign(program.outputs().begin(), program.outputs().end());
    read.insert(program.outputs().begin(), program.outputs().end());
  }
  for (const Slot slot : read) {
    if (slot == 0 || slot >= steps.front().results) continue;
    const Tensor* initializer = program.initializer(slot);
    (initializer ? definition.initializers : definition.inputs).push_back(slot);
    if (initializer) definition.is_constant.push_back(is_constant(*initializer));
  }
  return definition;
}

}  // namespace

Executor::Executor(const Graph& graph, const std::function<bool(const Tensor&)>& is_constant)
    : program_(graph) {
  if constexpr (Tracer::kAvailable) {
    const size_t count = graph.nodes.size();
    for (size_t first = 0, end = 0; first < count && stretches_.size() < kMaxStretches;
         first = ++end) {
      while (end < count && !graph.nodes[end].op->data_dependent) ++end;
      // A lone node gains nothing, unless the backward pass follows it.
      if (end - first > (end == count ? 0 : 1))
        stretches_.emplace_back(
            program_, define(program_, program_.steps().subspan(first, end - first), is_constant));
    }
  }
}

void Executor::run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
                   stw_schedule schedule, TrainingStep* step) const {
  Frame frame(program_, context, inputs);
  const Program::Step* next = program_.steps().data();
  const Program::Step* const end = next + program_.steps().size();
  if constexpr (Tracer::kAvailable) {
    for (const Stretch& stretch : stretches_) {
      const Stretch::Definition& definition = stretch.definition();
      frame.execute({std::exchange(next, definition.steps.data()), definition.steps.data()});
      if (next + definition.steps.size() == end) {
        if (stretch.run(context, frame, outputs, schedule, step)) return frame.finish();
        break;
      }
      Vector<Tensor> results(definition.outputs.size());
      if (!stretch.run(context, frame, results, schedule, nullptr)) continue;
      for (size_t i = 0; i < results.size(); ++i) frame.put(definition.outputs[i], results[i]);
      for (const Program::Step& done : definition.steps) frame.release(done.last_uses);
      next += definition.steps.size();
    }
  }
  frame.execute({next, end});
  frame.finish(outputs);
}

}  // namespace stw::compile
