// Consecutive nodes of a plan, compiled on first use for the types and sizes that they are given.
// A compiled run has the bits of the nodes' own. So whenever it cannot be had, or fails, the caller
// simply runs the nodes, and an error is then the eager call's.
#pragma once

#include <atomic>

#include "compile/executable.hpp"
#include "compile/loss.hpp"
#include "compile/size_range.hpp"
#include "optim/optimizer.hpp"

namespace stw::compile {

// Asks a run to go on to the gradients of its loss. If it did, `updates` has them, for `apply`.
struct TrainingStep {
  TrainingStep(const optim::Optimizer& optimizer, const LossChoice& choice)
      : optimizer(optimizer), choice(choice) {}

  const optim::Optimizer& optimizer;
  const LossChoice& choice;
  size_t loss = 0;  // its place among the outputs
  std::span<stw_update> updates;
  Workspace workspace;
};

class Stretch {
 public:
  struct Definition {
    std::span<const Program::Step> steps;
    std::vector<Slot> inputs;  // all that it reads from earlier, but for initializers
    std::vector<Slot> initializers;
    std::vector<uint8_t> is_constant;  // for each of those
    std::vector<Slot> outputs;
  };

  Stretch(const Program& program, Definition definition);
  Stretch(const Stretch&) = delete;
  Stretch& operator=(const Stretch&) = delete;
  ~Stretch();

  const Definition& definition() const { return definition_; }

  // Says whether it ran. `step` may be null.
  bool run(Context& context, const Frame& frame, std::span<Tensor> outputs, stw_schedule schedule,
           TrainingStep* step) const;

 private:
  class Request;
  struct Variant;

  const Variant* find(Request& request) const;
  void compile(const Request& request) const;
  std::unique_ptr<Variant> make_variant(const Request& request) const;
  Trace trace(const Request& request, std::span<const int64_t> sizes) const;

  const Program& program_;
  Definition definition_;
  std::vector<Slot> sources_;  // the inputs, then the initializers
  bool has_parameters_ = false;

  // A list, newest first, that only grows. So a run finds its variant without a lock.
  mutable std::atomic<const Variant*> variants_{nullptr};
  mutable std::atomic<bool> optimistic_{true};  // no guard has failed
  mutable std::atomic<int64_t> credit_;         // it compiles while this is not negative
  mutable std::atomic<int64_t> kept_bytes_{0};
  // One thread compiles at a time, and others meanwhile run the nodes. That one owns the rest.
  mutable std::atomic<bool> compiling_{false};
  mutable Constants constants_;
  mutable int failures_to_generalize_ = 0;
};

}  // namespace stw::compile
