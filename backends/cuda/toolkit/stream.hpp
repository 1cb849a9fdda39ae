// A queue of work on one GPU, with the host-side resources that its kernels need. Its device must
// be current in every call.
#pragma once

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

#include "cuda/toolkit/blas.hpp"
#include "cuda/toolkit/device.hpp"
#include "cuda/toolkit/fault_record.hpp"
#include "cuda/toolkit/staging.hpp"

namespace stw::cuda {

class Stream {
 public:
  // Uses the caller's stream, or creates one if that is null.
  Stream(const Device& device, cudaStream_t callers);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  const Device& device() const { return device_; }
  cudaStream_t native() const { return native_; }

  void upload(void* to, const void* from, int64_t bytes);
  // These two wait, and throw the fault that a kernel has recorded.
  void download(void* to, const void* from, int64_t bytes);
  void synchronize();
  // Makes later work wait for what `other` has queued so far or, with null, every stream of the
  // device.
  void follow(const Stream* other) const;

  // The scope in which one kernel of the contract queues its work. It locks the stream, and frees
  // the scratch memory at its end. Call the functions below only inside one.
  class Call {
   public:
    Call(Stream& stream, const char* function);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    Stream& stream_;
    std::lock_guard<std::mutex> guard_;
  };

  // Device memory for the work of this call.
  template <class T>
  T* scratch(int64_t count) {
    return static_cast<T*>(scratch_bytes(count * int64_t{sizeof(T[1])}));
  }

  template <class T>
  const T* scratch_copy(const T* values, int64_t count) {
    T* copy = scratch<T>(count);
    queue_upload(copy, values, count * int64_t{sizeof(T)});
    return copy;
  }

  // Only for new memory, since a pending fault does not stop it.
  void set_bytes(void* data, uint8_t value, int64_t bytes) const;

  bool multiply(const stw_matmul_args& args, void* out) {
    return equipment_->blas.multiply(args, out, native_);
  }

  // The fault record for the next launch. `item` says which of a list of arguments it checks, from
  // 1.
  Faults faults(int64_t item = 0) const { return {equipment_->record, launches_, function_, item}; }
  void count_launch() { ++launches_; }

  // The driver loads a kernel at its first launch, which can run out of memory. So work that must
  // not stop halfway is called twice, and the first time its launches only load their kernels.
  template <class Work>
  void all_or_nothing(const Work& work) {
    rehearsing_ = true;
    work();
    rehearsing_ = false;
    work();
  }
  bool rehearsing() const { return rehearsing_; }

 private:
  // These are slow to create, and freeing them synchronizes the whole GPU. So new streams reuse
  // those of closed ones.
  struct Equipment {
    int device;
    FaultRecord* record = nullptr;
    Staging staging;
    Blas blas;
  };
  class Spares;

  void* scratch_bytes(int64_t bytes);
  void queue_upload(void* to, const void* from, int64_t bytes);
  void wait_for_fault();
  void close() noexcept;

  const Device& device_;
  cudaStream_t native_;
  bool owned_ = false;
  Equipment* equipment_ = nullptr;
  std::mutex mutex_;
  std::vector<void*> scratch_;
  std::span<char> unused_scratch_;
  const char* function_ = nullptr;
  FaultRecord::Word launches_ = 0;
  bool rehearsing_ = false;
};

}  // namespace stw::cuda
