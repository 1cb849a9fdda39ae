// The memory of one GPU. Blocks come from a stream-ordered pool, and a freed one is first kept for
// its stream. A repeated step then calls no allocator, and finds its tensors where they were.
#pragma once

#include <mutex>
#include <vector>

#include "cuda/toolkit/failure.hpp"

namespace stw::cuda {

struct Block {
  void* data;
  int64_t bytes;
};

// Its device must be current in every call.
class Memory {
 public:
  explicit Memory(int device);

  // False under STREWN_CUDA_NO_CACHE, which lets a sanitizer see the bounds and life of each block.
  bool caches() const { return budget_ > 0; }

  // Aligned to 256 bytes.
  Block allocate(int64_t bytes, cudaStream_t stream);
  void free(const Block& block, cudaStream_t stream);
  // For a block that any stream of the GPU may still be using. It makes no call of CUDA.
  void free_after_all_work(const Block& block);
  // Lets go of what is kept for a stream that is about to close.
  void forget(cudaStream_t stream);
  // Gives all that is not in use back to the driver.
  void trim();

  // Also for other libraries' work, and without harm to a graph that one of them is capturing.
  static void wait_for_all_work();

 private:
  struct Idle : Block {
    cudaStream_t stream;
  };

  int64_t capacity_for(int64_t bytes) const;
  void* take_idle(int64_t capacity, cudaStream_t stream);
  void* take_from_pool(int64_t capacity, cudaStream_t stream);
  void give_to_pool(const Block& block, cudaStream_t stream);
  void settle(int64_t least_bytes);

  int device_;
  size_t total_bytes_ = 0;
  int64_t budget_ = 0;  // for the idle blocks
  cudaMemPool_t pool_ = nullptr;
  std::mutex mutex_;
  std::vector<Idle> idle_;  // the oldest first
  std::vector<Block> unsettled_;
  int64_t idle_bytes_ = 0, unsettled_bytes_ = 0;
};

}  // namespace stw::cuda
