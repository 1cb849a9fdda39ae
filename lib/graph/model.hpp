// A graph as its user holds it: the nodes as they were given, initializers that can be replaced
// while other threads run it, and its current plan.
#pragma once

#include <strewn/graph.h>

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

  // Its nodes and names, which never change, with no initializers, metadata or key maps.
  const Graph& graph() const { return graph_; }
  const io::Dictionary<std::string>& metadata() const { return metadata_; }
  const io::Dictionary<io::Dictionary<Tensor>>& key_maps() const { return key_maps_; }
  // All of it, sharing the initializers as they are now, to save or to build on.
  Graph snapshot() const;

  // The values that have initializers.
  std::span<const ValueId> initializers() const { return initializers_; }
  // Null if there is none of that name.
  const Value* find_value(std::string_view name) const;

  Tensor initializer(std::string_view name) const;
  void set_initializer(std::string_view name, const Tensor& tensor);
  void set_trainable(Context& context, std::string_view name, bool trainable);
  void set_metadata(std::string_view key, std::string_view value);
  void set_key_map(std::string_view name, io::Dictionary<Tensor> stored);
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
  size_t find_initializer(std::string_view name) const;
  void require_given() const;
  std::vector<Tensor> current_tensors() const;
  Graph with_tensors(std::span<const Tensor> tensors) const;
  void replace(size_t place, Tensor tensor);

  Graph graph_;
  Role role_;
  std::vector<ValueId> initializers_;
  io::Dictionary<std::string> metadata_;
  io::Dictionary<io::Dictionary<Tensor>> key_maps_;
  std::atomic<stw_schedule> schedule_{STW_SCHEDULE_AUTOMATIC};
  // These three are under a lock.
  std::vector<Tensor> tensors_;  // of the initializers
  int64_t revision_ = 0;         // which rises when one is replaced
  mutable std::shared_ptr<const Plan> plan_;
};

}  // namespace stw::graph
