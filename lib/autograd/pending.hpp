// The gradients that wait for an optimizer's step. They are stored with their parameter, as one
// share for each context: a context sees and clears only its own, and a step takes them all.
#pragma once

#include "autograd/walk.hpp"
#include "core/access.hpp"

namespace stw::autograd {

// One context's shares.
class PendingGradients {
 public:
  // Shares are summed in the order of their `rank`, so that timing does not change the bits. With
  // kAlone, it takes no other context's shares, and no other context takes its own.
  enum Company : uint8_t { kWithOthers, kAlone };
  explicit PendingGradients(int64_t rank, Company company = kWithOthers)
      : rank_(rank), company_(company) {}
  PendingGradients(const PendingGradients&) = delete;
  PendingGradients& operator=(const PendingGradients&) = delete;
  // Its shares outlive it, so that a step on another context can still take them.
  ~PendingGradients();

  // Adds all of the gradients or, after a failure, none. They must have been through make_lasting.
  void add(Context& context, const Arithmetic& arithmetic, Vector<NodeGradient>&& gradients);
  // Whether this context has added a gradient for the parameter since it last stepped or cleared
  // it. Another context's step may have taken that gradient.
  bool has_added(const Tensor& parameter) const { return leaves_.contains(leaf_of(parameter)); }
  // Finds a parameter that got a gradient here, has no optimizer, was made at or after `serial`,
  // and is shaped like `shape` with at least as many rows: probably a resized table that the
  // optimizer was not told of. Null if there is none.
  const Leaf* find_stray(int64_t serial, const Shape& shape) const;
  bool has_strays() const {
    return std::ranges::any_of(leaves_,
                               [](const auto& entry) { return !entry.first->has_optimizer; });
  }
  void note_step();
  // Clears its own share, and those of destroyed contexts. If it has none, it clears the workers'.
  void clear(Context& context, const Tensor& parameter);
  void clear(Context& context);

  // Adds the parameter's gradient lock to `access`. The functions below need that lock, and accept
  // any tensor as `parameter`.
  static void claim(Access& access, const Tensor& parameter);
  static bool any_for(const Tensor& parameter);
  // This context's share, or null.
  const Gradient* find(const Tensor& parameter) const;
  // Like `find`, after adding all other contexts' shares to its own.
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

// Makes the gradients safe to keep after the call returns, by copying any part that is borrowed or
// requires gradients. The latter may be a parameter, which another optimizer could change first.
void make_lasting(Context& context, const Arithmetic& arithmetic,
                  std::span<NodeGradient> gradients);

}  // namespace stw::autograd
