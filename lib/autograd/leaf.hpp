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

  static void destroy(Leaf* leaf) { delete leaf; }

  Guard guard;
  std::vector<Share> shares;      // under that lock, by rank
  std::atomic<bool> gone{false};  // its node is, so nobody can ask for its gradient

  // The same for all the tables that took one another's place as rows came and went.
  int64_t origin = 0;
  // The serial number of the context that replaced it, or -1. Nothing may train it after that.
  std::atomic<int64_t> replaced_by{-1};
  // Set when a backward pass goes through a graph in which another tensor has taken its place.
  std::atomic<bool> bypassed{false};
};

}  // namespace stw::autograd
