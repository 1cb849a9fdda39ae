// Runs a plan's nodes as compiled stretches. A node whose results have sizes that depend on data,
// such as `unique`, or that is a branch or a loop, runs by itself between two of them.
#pragma once

#include <list>

#include "compile/stretch.hpp"

namespace stw::compile {

class Executor {
 public:
  // `is_constant` says whether an initializer keeps its values for as long as the plan holds.
  Executor(const Graph& graph, const std::function<bool(const Tensor&)>& is_constant);

  const Program& program() const { return program_; }

  // On the CPU, for a run that changes nothing in place. `step` may be null.
  void run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
           stw_schedule schedule, TrainingStep* step) const;

 private:
  Program program_;
  std::list<Stretch> stretches_;
};

}  // namespace stw::compile
