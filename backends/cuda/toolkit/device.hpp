// One GPU: its context and its memory pool, which all streams on it share. It is never closed.
#pragma once

#include <cuda.h>

#include "cuda/toolkit/failure.hpp"

namespace stw::cuda {

class Device {
 public:
  // A failure says what is missing: the driver, any GPU, or a GPU of this number.
  static Device& open(int64_t number);
  static void trim_all();

  int number() const { return number_; }
  int64_t multiprocessors() const { return multiprocessors_; }

  // A stream-ordered allocation, aligned to 256 bytes.
  void* allocate(int64_t bytes, cudaStream_t stream) const;

  void record_all_work(cudaEvent_t event) const;

  // Makes the device current for a scope, and then restores the thread's state. `cudaSetDevice`
  // cannot do that: switching back would open device 0 for a thread that had none.
  class Current {
   public:
    explicit Current(const Device& device);
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();
  };

 private:
  explicit Device(int number);

  int number_;
  int64_t multiprocessors_ = 0;
  size_t total_bytes_ = 0;
  CUcontext context_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
};

}  // namespace stw::cuda
