// A graph made ready to run as it stands: each node bound to its runner, each value given a slot,
// and each result released after its last reader, so that the next one reuses its memory.
//
//   const Program program(graph);
//   program.run(context, inputs, outputs);
#pragma once

#include "graph/graph.hpp"

namespace stw::graph {

// A place in a Frame.
using Slot = int32_t;

// It keeps the graph's initializers, but needs the graph no longer. Many contexts run it at once.
class Program {
 public:
  struct Step {
    Runner runner;
    std::vector<Slot> operands;
    Slot arguments;  // where the operands are laid side by side for the runner
    Slot results;
    int32_t result_count;
    bool unrecorded;
    bool serves;
    bool from_one;
    const char* function;
    std::vector<Slot> last_uses;
    std::string name;
  };

  explicit Program(const Graph& graph);

  // There are as many of each as the graph has. Inputs' types and shapes are not checked.
  void run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) const;

  // Likewise, and writes the time that each node took. It waits for the device after each.
  void profile(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
               std::span<double> seconds) const;

  // One for each node.
  std::span<const Step> steps() const { return steps_; }
  std::span<const Slot> outputs() const { return outputs_; }
  // Null for the slot of an input or a result.
  const Tensor* initializer(Slot slot) const {
    const bool is_source = slot > 0 && slot < first_result_;
    return is_source && sources_[slot - 1].initializer ? &sources_[slot - 1].initializer : nullptr;
  }

 private:
  friend class Frame;

  // An input or an initializer, which a run only borrows.
  struct Source {
    Tensor initializer;
    bool on_device = false;  // whether a node needs it on the context's device
    bool changed = false;
    std::string name;
  };

  void plan_releases();

  std::vector<Step> steps_;
  std::vector<Source> sources_;  // in the slots from 1 on; slot 0 is null
  std::vector<Slot> outputs_;
  Slot first_result_ = 0;  // results end where arguments begin
  Slot first_argument_ = 0;
  Slot slot_count_ = 0;
};

}  // namespace stw::graph
