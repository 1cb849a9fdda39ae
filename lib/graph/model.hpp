// A graph as its user holds it: the nodes as they were given, initializers that can be replaced
// while other threads run it, and its current plan.
#pragma once

#include <strewn/graph.h>

#include <mutex>

#include "graph/graph.hpp"

namespace stw::optim {
class Optimizer;
}

namespace stw::graph {

class Plan;

class Model {
 public:
  // The view of a plan can be listed, and neither run nor changed.
  enum class Role : uint8_t { kGiven, kViewOfPlan };

  explicit Model(Graph graph, Role role = Role::kGiven);

  // For its nodes and names. Its initializers may be replaced meanwhile.
  const Graph& graph() const { return graph_; }
  // A copy that shares the initializers as they are now, to save or to build on.
  Graph snapshot() const;

  // The values that have initializers.
  std::span<const ValueId> initializers() const { return initializers_; }
  // Null if there is none of that name.
  const Value* find_value(std::string_view name) const;

  Tensor initializer(std::string_view name) const;
  void set_initializer(std::string_view name, const Tensor& tensor);
  void set_trainable(Context& context, std::string_view name, bool trainable);
  void set_metadata(std::string_view key, std::string_view value);
  void set_schedule(stw_schedule schedule) { schedule_ = schedule; }
  stw_schedule schedule() const { return schedule_; }

  // With initializers of its own, on the context's device.
  Graph copy(Context& context) const;
  void move_to_device(Context& context);

  std::shared_ptr<const Plan> plan(Context& context) const;
  void run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) const;
  // The first output is the loss.
  void step(Context& context, const optim::Optimizer& optimizer, std::span<const Tensor> inputs,
            std::span<Tensor> outputs) const;

 private:
  ValueId find_initializer(std::string_view name) const;
  void require_given() const;

  Graph graph_;
  Role role_;
  std::vector<ValueId> initializers_;
  std::atomic<stw_schedule> schedule_{STW_SCHEDULE_AUTOMATIC};
  mutable std::mutex mutex_;  // for the initializers, the metadata and the plan
  mutable std::shared_ptr<const Plan> plan_;
};

}  // namespace stw::graph
