// A graph's nodes in stages, each made of strands that do not depend on one another. The strands of
// a stage can run side by side on the pool, and give the bits that the graph's own order gives.
#pragma once

#include "graph/program.hpp"

namespace stw::graph {

class Stages {
 public:
  // For each stage, whether to share it among threads.
  using Choice = std::vector<uint8_t>;

  Stages(const Graph& graph, const Program& program);

  // Those with several strands.
  const Choice& wide() const { return wide_; }
  // Those where sharing would save more than it costs, given the time that each step takes.
  Choice worth_sharing(std::span<const double> seconds) const;

  // On the CPU only.
  void run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
           const Choice& shared) const;

 private:
  using Strand = std::vector<int32_t>;  // steps, in order

  struct Stage {
    std::vector<Strand> strands;
    std::vector<Slot> last_uses;  // what several of its strands read
  };

  struct Place {
    int32_t stage = 0;
    int32_t strand = 0;
  };

  void plan_releases(std::span<const Place> places);

  const Program& program_;
  std::vector<Stage> stages_;
  std::vector<std::vector<Slot>> last_uses_;  // of each step
  Choice wide_;
};

}  // namespace stw::graph
