// While a context traces, operators work on tensors that have a shape and no memory, and their
// launches are written down instead of run. lib/compile turns the record into a compiled run.
#pragma once

#include "contract/backend.h"
#include "core/tensor.hpp"

namespace stw {

class Tracer {
 public:
  // A traced tensor's address has these bits set, which no address in a process has. With 32 bits
  // there are none to spare, and nothing is traced.
  static constexpr bool kAvailable = sizeof(void*) == 8;
  static constexpr uint64_t kAddressTag = ~uint64_t{0} << 55;

  // Null for a tensor that has memory.
  static Tracer* of(const Tensor& tensor) {
    const Storage& storage = tensor.storage();
    const bool traced = kAvailable && reinterpret_cast<uintptr_t>(storage.data()) >= kAddressTag;
    return traced ? static_cast<Tracer*>(storage.owner().object) : nullptr;
  }

  // The device that the trace is for, or null.
  virtual const Stream* device() const = 0;
  virtual Tensor allocate(stw_dtype dtype, const Shape& shape) = 0;
  virtual Tensor upload(stw_dtype dtype, const Shape& shape, const void* values) = 0;
  virtual void launch(stw_kernel kernel, const void* arguments, bool is_built_in) = 0;
  // The same tensor with memory. Ends the trace unless it follows from sizes and constants alone.
  virtual Tensor values_of(const Tensor& tensor) = 0;
  // As `ops::rarely_true`.
  virtual bool rarely_true(const Tensor& flag) = 0;
  // Says that the trace holds for these very sizes only.
  virtual void pin_sizes() = 0;

 protected:
  ~Tracer() = default;
};

}  // namespace stw
