// The gradients that wait for an optimizer's step. They lie with their parameter, in a share for
// each context: a context sees and clears its own, and a step takes them all.
#pragma once

#include "autograd/walk.hpp"
#include "core/access.hpp"

namespace stw::autograd {

// One context's shares.
class PendingGradients {
 public:
  // Shares are summed in the order of their `rank`, so that timing does not change the bits.
  // One that works alone leaves the others' shares as they are, and they leave its own.
  enum Company : uint8_t { kWithOthers, kAlone };
  explicit PendingGradients(int64_t rank, Company company = kWithOthers)
      : rank_(rank), company_(company) {}
  PendingGradients(const PendingGradients&) = delete;
  PendingGradients& operator=(const PendingGradients&) = delete;
  // Its shares stay, for a step on another context.
  ~PendingGradients();

  // Adds all of them or, after a failure, none. They must be lasting.
  void add(Context& context, const Arithmetic& arithmetic, Vector<NodeGradient>&& gradients);
  // Whether it has been given one since the parameter's last step here. Another may have taken it.
  bool has_added(const Tensor& parameter) const { return leaves_.contains(leaf_of(parameter)); }
  // One that no optimizer has, that was made at or after `serial`, and that could have taken the
  // place of a table of that shape. Null if it has given a gradient to none.
  const Leaf* find_stray(int64_t serial, const Shape& shape) const;
  bool has_strays() const {
    return std::ranges::any_of(leaves_,
                               [](const auto& entry) { return !entry.first->has_optimizer; });
  }
  void note_step();
  // With those of contexts that are gone or, if it has none itself, of workers.
  void clear(Context& context, const Tensor& parameter);
  void clear(Context& context);

  // The rest need the lock that this asks for. Any tensor may be given as `parameter`.
  static void claim(Access& access, const Tensor& parameter);
  static bool any_for(const Tensor& parameter);
  // Null if it has no share.
  const Gradient* find(const Tensor& parameter) const;
  // Likewise, once it has taken over those of all other contexts.
  const Gradient* collect(Context& context, const Arithmetic& arithmetic, const Tensor& parameter);
  void drop(const Tensor& parameter) noexcept;

 private:
  Leaf::Share& share_in(const Context& context, Leaf& leaf);
  void drop(Leaf& leaf) noexcept;

  int64_t rank_;
  Company company_;
  bool steps_ = false;
  Ref<Leaf::Owner> owner_;  // made with the first share
  HashMap<const Leaf*, Ref<Leaf>> leaves_;
};

// Makes gradients that can outlive their call. They hold neither borrowed memory nor history. Nor
// do they share a parameter's memory, which another optimizer may change first.
void make_lasting(Context& context, const Arithmetic& arithmetic,
                  std::span<NodeGradient> gradients);

}  // namespace stw::autograd
