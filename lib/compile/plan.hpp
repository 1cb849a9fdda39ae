// What runs in a graph's place: a rewritten copy, which holds as long as the initializers that it
// took for constants stay as they are.
#pragma once

#include "compile/executor.hpp"
#include "graph/initializers.hpp"

namespace stw::compile {

using namespace graph;

class Plan {
 public:
  struct Replacement {
    ValueId value;
    std::shared_ptr<const Predecessors> predecessors;
  };

  // For the context's device. What changed under the `previous` plan, if any, is not folded again.
  Plan(Context& context, const Graph& given, std::span<const Replacement> replacements,
       const Plan* previous);

  // Asks for the locks of a run. Under those, a plan that is current stays so.
  void claim(Access& access, std::span<const Tensor> inputs, bool training) const;
  // Whether any of those is for writing.
  bool writes(bool training) const { return mutates_ || (training && !statistics_.empty()); }
  bool is_current(const Context& context) const;
  // Whether an initializer is, and is meant to be trained.
  bool is_trainable() const;
  const Graph& graph() const { return graph_; }

  struct RunOptions {
    stw_schedule schedule = STW_SCHEDULE_AUTOMATIC;
    TrainingStep* step = nullptr;
    std::span<double> seconds;  // with a place for each node, they run one by one and are timed
  };
  void run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
           const RunOptions& options) const;
  // Says that a compiled step has taken the gradients of that output.
  void note_backward(size_t output) const;

 private:
  struct Assumption {
    bool holds() const;

    ValueId value;
    Tensor tensor;
    int64_t version;
    bool borrowed;
  };

  // An initializer that no rewrite has read.
  struct Variable {
    bool holds() const { return tensor.requires_grad() == trainable; }

    Tensor tensor;
    bool trainable;
  };

  static std::vector<ValueId> non_constant_after(const Plan* previous);
  void note_assumptions(const Graph& given);
  void make_executor();
  void note_changes(const Graph& given);
  void note_bypasses(const Graph& given, std::span<const Replacement> replacements);
  void make_independent(Context& context, std::span<const Tensor> inputs,
                        std::span<Tensor> outputs) const;
  bool needs_widening(const Value& declared, const Tensor& input) const;

  Ref<Stream> stream_;
  std::vector<ValueId> non_constant_;  // sorted
  Graph graph_;
  std::vector<Assumption> assumptions_;
  std::vector<Variable> variables_;
  std::vector<const Storage*> storages_;  // of all initializers and constants, sorted
  // For each output, the parameters that it would have trained but for a replacement. Or empty.
  std::vector<std::shared_ptr<const Predecessors>> bypassed_;
  std::vector<Tensor> read_, written_, statistics_;  // the last are written only in training
  std::vector<uint8_t> writes_input_;
  bool mutates_ = false;
  std::unique_ptr<const Executor> executor_;
};

}  // namespace stw::compile
