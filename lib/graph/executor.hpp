// Runs a graph in its own order or in stages, whichever proves faster for inputs of a size. Both
// give the same bits, so the clock may decide.
#pragma once

#include <strewn/graph.h>

#include <array>
#include <mutex>

#include "graph/stages.hpp"

namespace stw::graph {

class Executor {
 public:
  explicit Executor(const Graph& graph);

  void run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
           stw_schedule schedule) const;
  // In order, with the time of each node. It waits for the device after each.
  void profile(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
               std::span<double> seconds) const;

 private:
  // What is known for inputs whose sizes sum to within a factor of two.
  struct Trial {
    std::atomic<stw_schedule> verdict{STW_SCHEDULE_AUTOMATIC};
    int runs = 0;
    std::vector<double> step_seconds;
    Stages::Choice shared;
    double in_order = 0, side_by_side = 0;  // the best times
    double spent_sharing = 0;
  };

  void time_steps(Trial& trial, Context& context, std::span<const Tensor> inputs,
                  std::span<Tensor> outputs) const;
  void compare(Trial& trial, Context& context, std::span<const Tensor> inputs,
               std::span<Tensor> outputs) const;

  Program program_;
  Stages stages_;
  bool has_wide_stage_;
  mutable std::mutex trying_;
  mutable std::array<Trial, 32> trials_;
};

}  // namespace stw::graph
