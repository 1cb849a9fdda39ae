// What runs in a graph's place: a rewritten copy, which holds as long as the initializers that it
// took for constants stay as they are.
#pragma once

#include "graph/executor.hpp"

namespace stw::graph {

class Plan {
 public:
  // For the context's device. What changed under the `previous` plan, if any, is not folded again.
  Plan(Context& context, const Graph& given, const Plan* previous);

  bool is_current(const Context& context) const;
  const Graph& graph() const { return graph_; }

  // With `seconds`, which has a place for each node, it runs in order and takes their times.
  void run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
           stw_schedule schedule, std::span<double> seconds = {}) const;

 private:
  struct Assumption {
    bool holds() const;

    ValueId value;
    Tensor tensor;
    int64_t version;
    bool borrowed;
  };

  static std::vector<ValueId> unsteady_after(const Plan* previous);
  void note_assumptions(const Graph& given);
  bool trains(const Context& context, std::span<const Tensor> inputs) const;
  bool needs_widening(const Value& declared, const Tensor& input) const;

  Ref<Stream> stream_;
  std::vector<ValueId> unsteady_;
  Graph graph_;
  Executor executor_;
  std::vector<Assumption> assumptions_;
  std::vector<Tensor> unfolded_;        // the initializers that no assumption covers
  std::vector<const Storage*> folded_;  // sorted
  bool mutates_ = false;
};

// Refuses a tensor without the extents that the value declares.
void require_declared_shape(const Value& declared, const Tensor& tensor);

}  // namespace stw::graph
