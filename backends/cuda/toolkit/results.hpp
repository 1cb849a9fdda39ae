// The blocks of new tensors. A call that a fault stops writes zeros to its own, which would
// otherwise show what earlier tensors held. A block belongs to the first call that has its address
// among its kernels' parameters, so one that holds values already is never cleared.
#pragma once

#include <span>
#include <vector>

#include "cuda/toolkit/memory.hpp"

namespace stw::cuda {

class Results {
 public:
  void add(const Block& block) { unwritten_.push_back(block); }
  // For a block that is freed, or written by a copy.
  void forget(const void* inside);
  void forget_all() { unwritten_.clear(); }

  // Gives the call in progress the blocks that any of these words points into.
  void claim(std::span<const uintptr_t> words);
  std::span<const Block> of_call() const { return claimed_; }
  void end_call() { claimed_.clear(); }

 private:
  std::vector<Block> unwritten_, claimed_;
};

}  // namespace stw::cuda
