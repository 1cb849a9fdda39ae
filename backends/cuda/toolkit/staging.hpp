// Pinned host memory for one stream's copies. A copy from ordinary memory may wait for the stream.
#pragma once

#include "cuda/toolkit/failure.hpp"

namespace stw::cuda {

class Staging {
 public:
  static constexpr int64_t kSlotBytes = 1 << 20;

  // Reserves up to kSlotBytes, for a copy that the caller must queue at once. It waits only when
  // the stream is a whole ring of slots behind.
  void* reserve(int64_t bytes, cudaStream_t stream);

 private:
  static constexpr int kSlots = 4;

  char* memory_ = nullptr;
  cudaEvent_t emptied_[kSlots] = {};
  int slot_ = 0;
  int64_t used_ = 0;
};

}  // namespace stw::cuda
