// Groups of parameters with their settings and state.
#pragma once

#include <strewn/optimizer.h>

#include <functional>
#include <map>
#include <set>
#include <string>

#include "autograd/pending.hpp"
#include "optim/algorithms.hpp"

namespace stw::optim {

// The state that `stw_update` describes. What the algorithm does not need is null. `second`
// starts from the initial accumulator, and the rest from 0.
struct Parameter {
  Tensor tensor;
  Tensor first, second, steps, row_steps;

  std::array<const Tensor*, 4> state() const { return {&first, &second, &steps, &row_steps}; }
};

struct Group {
  stw_optimizer_options options;  // checked
  std::vector<Parameter> parameters;
};

// The caller holds its lock: to write for a call that changes it or takes a step, else to read.
class Optimizer {
 public:
  const Guard& guard() const { return guard_; }
  template <class Visit>
  void for_each_parameter(const Visit& visit) const {
    for (const Group& group : groups_) std::ranges::for_each(group.parameters, visit);
  }

  void add_group(Context& context, std::span<const Tensor> parameters,
                 const stw_optimizer_options& options);
  std::span<const Group> groups() const { return groups_; }
  void set_learning_rate(int64_t group, double learning_rate);
  void set_clip_norm(double max_norm);
  double clip_norm() const { return clip_norm_; }

  // The entry of that very handle and its group, or nulls.
  std::pair<const Parameter*, const Group*> find(const Tensor& tensor) const;
  // Puts `parameter` in the place of an entry that `find` gave.
  void replace(const Parameter& entry, Parameter parameter) noexcept;

  // step.cpp. With `check_only` it fails as the step would, and applies nothing.
  void step(Context& context, autograd::PendingGradients& pending, bool check_only = false) const;

  // A compiled step, in two halves. The first records the launch for these gradients in the
  // context's trace, or says that only `step` can take them. The second makes that launch, with the
  // parameters, state and settings of the moment.
  bool trace_step(Context& context, std::span<const autograd::NodeGradient> gradients) const;
  void apply(Context& context, std::span<stw_update> updates) const;
  // Numbers that are equal for optimizers which can apply the same traced updates.
  size_t layout_length() const { return groups_.size() + 2 * index_.places.size(); }
  int64_t* write_layout(int64_t* out) const;

  // state.cpp. `find` fails with STW_ERROR_NOT_FOUND for a name that it lacks.
  void share_state(Access& access) const;
  // Snapshots, under the locks that `share_state` asked for.
  std::vector<std::pair<std::string, Tensor>> state(Context& context,
                                                    const std::string& prefix) const;
  void load_state(Context& context, const std::string& prefix,
                  const std::function<Tensor(const std::string&)>& find);

 private:
  // Ways to find a parameter in logarithmic time.
  struct Index {
    // Whether it has the tensor, or one that overlaps it.
    bool holds(const Tensor& tensor) const;

    struct Place {
      size_t group, position;
      std::pair<uintptr_t, uintptr_t> range;  // as it was when the tensor came
    };
    std::map<const stw_tensor*, Place> places;
    std::multiset<std::pair<uintptr_t, uintptr_t>> ranges;  // of addresses; none overlap
    std::multiset<const Storage*> storages;
  };

  // Calls `body` under the locks of a step on the parameters for which `has_gradient` holds.
  template <class HasGradient, class Body>
  void with_step_locks(Context& context, const HasGradient& has_gradient, const Body& body) const;
  void require_not_replaced(const autograd::PendingGradients& pending) const;

  Guard guard_;
  std::vector<Group> groups_;
  Index index_;
  double clip_norm_ = 0;
  int64_t leaves_before_ = 0;  // made in the process when it got its last group
};

}  // namespace stw::optim
