// What a parameter has that other tensors with a history lack.
#pragma once

#include "autograd/gradient.hpp"

namespace stw::autograd {

struct Leaf final : Counted, Cached {
  // Stands for a context, and outlives it.
  struct Owner final : Counted, Cached {
    Owner(int64_t rank, bool alone) : rank(rank), alone(alone) {}
    static void destroy(Owner* owner) { delete owner; }

    const int64_t rank;
    const bool alone;  // no other step may take its shares
    std::atomic<bool> gone{false};
    std::atomic<bool> steps{
        false};  // if not, it is a worker, whose gradients are another's to apply
  };

  // The sum of one context's backward passes.
  struct Share {
    // A fault that a device reports late voids it, since it may rest on the failed call.
    bool is_void() const { return stream && stream->reported_faults() != faults; }

    Ref<Owner> owner;
    Gradient gradient;
    Ref<Stream> stream;
    int64_t faults = 0;
    int64_t merged_bytes = 0;  // of its terms, when they were last summed into one
  };

  explicit Leaf(const Shape& shape) : shape(shape) {}
  static void destroy(Leaf* leaf) { delete leaf; }
  static inline std::atomic<int64_t> made{0};

  const Shape shape;
  const int64_t serial = made++;
  std::atomic<bool> has_optimizer{false};  // or once had
  // A loaded model's weight does not make its runs train until it is marked, or has an optimizer.
  std::atomic<bool> loaded{false}, marked{false};
  bool is_idle() const { return loaded && !marked && !has_optimizer; }

  Guard guard;
  std::vector<Share> shares;      // under that lock, by rank
  std::atomic<bool> gone{false};  // its node is, so nobody can ask for its gradient

  // The same for all the tables that took one another's place as rows came and went.
  int64_t origin = serial;
  // The serial number of the context that replaced it, or -1. Nothing may train it after that.
  std::atomic<int64_t> replaced_by{-1};
  // Set when a backward pass goes through a graph in which another tensor has taken its place.
  std::atomic<bool> bypassed{false};
};

}  // namespace stw::autograd
