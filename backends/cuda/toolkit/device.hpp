// One GPU: its context and its memory, which all streams on it share. It is never closed.
#pragma once

#include <cuda.h>

#include <memory>

#include "cuda/toolkit/capture.hpp"
#include "cuda/toolkit/memory.hpp"

namespace stw::cuda {

class Device {
 public:
  // A failure says what is missing: the driver, any GPU, or a GPU of this number.
  static Device& open(int64_t number);
  static void trim_all();

  int number() const { return number_; }
  int64_t multiprocessors() const { return multiprocessors_; }
  Memory& memory() const { return *memory_; }

  // Makes the device current for a scope, and then restores the thread's state. `cudaSetDevice`
  // cannot do that: switching back would open device 0 for a thread that had none.
  class Current {
   public:
    explicit Current(const Device& device) : context_(device.context_) {}

   private:
    struct Pushed {
      explicit Pushed(CUcontext context);
      Pushed(const Pushed&) = delete;
      Pushed& operator=(const Pushed&) = delete;
      ~Pushed();
    };

    Pushed context_;
    RelaxedCapture relaxed_;
  };

 private:
  explicit Device(int number);

  int number_;
  int64_t multiprocessors_ = 0;
  CUcontext context_ = nullptr;
  std::unique_ptr<Memory> memory_;
};

}  // namespace stw::cuda
