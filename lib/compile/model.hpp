// A graph as its user holds it: the nodes as they were given, initializers that can be replaced
// while other threads run it, and its current plan.
#pragma once

#include <strewn/graph.h>

#include <unordered_map>

#include "compile/loss.hpp"
#include "graph/capture.hpp"

namespace stw::optim {
class Optimizer;
}

namespace stw::compile {

class Plan;
struct TrainingStep;

class Model {
 public:
  // The view of a plan can be listed, and neither run nor changed.
  enum class Role : uint8_t { kCaptured, kLoaded, kViewOfPlan };

  Model(Graph graph, Role role);
  // A copy with initializers of its own, on the context's device.
  Model(Context& context, const Model& original);

  // Its nodes and names, which never change, with no initializers, metadata or key maps.
  const Graph& graph() const { return graph_; }
  const io::Dictionary<std::string>& metadata() const { return metadata_; }
  const char* key_map_name(int64_t index) const { return key_maps_.name(index); }
  // In step with the tables that it has now.
  io::Dictionary<keys::KeptMap> key_maps(Context& context) const;
  // All of it, sharing the initializers as they are now, to save or to build on.
  Graph snapshot(Context& context) const;
  // What `derive` makes of that, while its weights stay at one whole step. It may take snapshots.
  Graph at_one_moment(Context& context, const std::function<Graph(Graph)>& derive) const;

  // The values that have initializers.
  std::span<const ValueId> initializers() const { return initialized_; }
  std::vector<Initializer> current_initializers() const { return initializers_.all(); }
  // Null if there is none of that name.
  const Value* find_value(std::string_view name) const;

  // For a graph that is captured around this one, and for that graph before it is used.
  Guest as_guest(Context& context, std::span<const Tensor> inputs) const;
  void follow(ValueId value, std::shared_ptr<Initializers::Cell> cell);

  // A dormant one is trainable from now on.
  Tensor initializer(std::string_view name) const;
  void set_initializer(Context& context, std::string_view name, const Tensor& tensor);
  void set_trainable(Context& context, std::string_view name, bool trainable);
  void set_metadata(Context& context, std::string_view key, std::string_view value);
  void set_key_map(Context& context, std::string_view name, keys::KeptMap map);
  void set_schedule(stw_schedule schedule) { schedule_ = schedule; }
  stw_schedule schedule() const { return schedule_; }
  Role role() const { return role_; }
  // For a new revision of a model: its schedule, and which initializers have been asked for.
  void take_settings_of(const Model& original);

  void move_to_device(Context& context);

  std::shared_ptr<const Plan> plan(Context& context) const;
  // Whether a recorded run with these inputs trains even if no initializer is trainable.
  bool trains_for(std::span<const Tensor> inputs) const;
  void run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) const;
  void step(Context& context, const optim::Optimizer& optimizer, std::span<const Tensor> inputs,
            std::span<Tensor> outputs) const;

 private:
  size_t place_of(ValueId value) const;
  size_t find_initializer(std::string_view name) const;
  void require_given() const;
  Graph with_tensors(std::span<const Initializer> initializers) const;
  io::Dictionary<keys::KeptMap> maps_for(Context& context,
                                         std::span<const Initializer> initializers) const;
  Graph whole(Context& context, std::span<const Initializer> initializers) const;
  Graph copied(Context& context) const;
  void replace(Context& context, size_t place, Initializer initializer,
               Initializers::IfFollowed if_followed);
  std::shared_ptr<const Plan> make_plan(Context& context, std::vector<Initializer> initializers,
                                        const Plan* previous) const;
  void keep_plan(Context& context, std::shared_ptr<const Plan> plan, int64_t revision) const;
  // These call `use(plan)` under the locks of a run. The first two may fail to, and say so.
  template <class Use>
  bool with_kept_plan(Context& context, std::span<const Tensor> inputs, const Use& use,
                      std::shared_ptr<const Plan>& previous) const;
  template <class Use>
  bool with_new_plan(Context& context, std::span<const Tensor> inputs, const Use& use,
                     const Plan* previous) const;
  template <class Use>
  void with_plan(Context& context, std::span<const Tensor> inputs, const Use& use) const;
  void run_plan(Context& context, const Plan& plan, std::span<const Tensor> inputs,
                std::span<Tensor> outputs, TrainingStep* step) const;
  bool trains(const Context& context, const Plan& plan, std::span<const Tensor> inputs) const;

  Graph graph_;
  Role role_;
  LossChoice loss_;
  std::unordered_map<std::string_view, ValueId> names_;
  std::vector<ValueId> initialized_;  // rising
  Initializers initializers_;         // in that order
  Guard notes_guard_;                 // of the next two
  io::Dictionary<std::string> metadata_;
  io::Dictionary<keys::KeptMap> key_maps_;  // as they were given
  std::atomic<stw_schedule> schedule_{STW_SCHEDULE_AUTOMATIC};
  Guard planning_guard_;  // the turn to make a plan
  Guard plan_guard_;
  mutable std::shared_ptr<const Plan> plan_;
  mutable std::atomic<int64_t> plan_revision_{
      0};  // of the initializers, when the plan last fitted them
};

}  // namespace stw::compile
