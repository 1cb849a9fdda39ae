// The autograd state of a parameter, that is, of a leaf tensor that requires gradients.
#pragma once

#include "autograd/gradient.hpp"

namespace stw::autograd {

struct Leaf final : Counted, Cached {
  // Identifies the context that a share belongs to, and stays valid after that context is
  // destroyed.
  struct Owner final : Counted, Cached {
    Owner(int64_t rank, bool alone) : rank(rank), alone(alone) {}
    static void destroy(Owner* owner) { delete owner; }

    const int64_t rank;
    const bool alone;  // no other context's step may take its shares
    std::atomic<bool> gone{false};
    // Whether it takes optimizer steps. If not, it is a worker: another applies its gradients.
    std::atomic<bool> steps{false};
  };

  // The gradient that one context's backward passes have accumulated.
  struct Share {
    // Whether the device has reported a fault since. The gradient may then come from the failed
    // call.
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
  // A weight of a loaded model records no gradients until it is marked trainable or has an
  // optimizer.
  std::atomic<bool> loaded{false}, marked{false};
  bool is_idle() const { return loaded && !marked && !has_optimizer; }

  Guard guard;
  std::vector<Share> shares;      // guarded by `guard`, and sorted by their owners' rank
  std::atomic<bool> gone{false};  // its node is destroyed, so nobody can ask for its gradient

  // Shared by a table and all its successors from add_rows and drop_rows.
  int64_t origin = serial;
  // The serial number of the context that replaced it, or -1. Nothing may train it after that.
  std::atomic<int64_t> replaced_by{-1};
  // Set when a backward pass goes through a graph in which another tensor has replaced this one.
  std::atomic<bool> bypassed{false};
};

}  // namespace stw::autograd
