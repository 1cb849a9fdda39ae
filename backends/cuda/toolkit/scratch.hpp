// The scratch memory of one call. Small pieces share a block.
#pragma once

#include "cuda/toolkit/memory.hpp"

namespace stw::cuda {

class Scratch {
 public:
  Scratch(Memory& memory, cudaStream_t stream) : memory_(memory), stream_(stream) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  void* take(int64_t bytes);
  // Lets later kernels have the pieces of those so far.
  void rewind();

 private:
  struct Part {
    Block block;
    int64_t used;
  };

  Memory& memory_;
  cudaStream_t stream_;
  std::vector<Part> parts_;
};

}  // namespace stw::cuda
