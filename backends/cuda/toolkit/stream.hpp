// A queue of work on one GPU, with the host-side resources that its kernels need. Its device must
// be current in every call.
#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "cuda/toolkit/blas.hpp"
#include "cuda/toolkit/device.hpp"
#include "cuda/toolkit/fault_record.hpp"
#include "cuda/toolkit/launches.hpp"
#include "cuda/toolkit/results.hpp"
#include "cuda/toolkit/scratch.hpp"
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

  // These two are harmless while the stream captures, since a release can come at any time. The
  // others are refused then.
  void free(const Block& block, bool exported);
  void drain() const;

  void* allocate(int64_t bytes, bool is_result);
  void upload(void* to, const void* from, int64_t bytes);
  // These two wait, and throw the fault that a kernel has recorded.
  void download(void* to, const void* from, int64_t bytes);
  void synchronize();
  // Makes later work wait for what `other` has queued so far.
  void follow(const Stream& other) const;
  // As in the contract.
  void hand_over(cudaStream_t consumer);

  // The scope in which kernels of the contract list their launches, which `submit` then queues. It
  // locks the stream. Call the functions below only inside one.
  class Call {
   public:
    // `launch_nothing` lists a launch that does no work, and so only clears results.
    Call(Stream& stream, void (*launch_nothing)(Stream&));
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    void begin_kernel(const char* function) const;
    void submit() const { stream_.submit(); }

   private:
    Stream& stream_;
    std::lock_guard<std::mutex> guard_;
    Scratch scratch_;
  };

  // Device memory for the work of this kernel.
  template <class T>
  T* scratch(int64_t count) {
    return static_cast<T*>(scratch_->take(count * int64_t{sizeof(T[1])}));
  }

  // Lists a launch, and gives its parameter to be filled in after the Prologue.
  char* add_launch(const void* kernel, unsigned blocks, unsigned block, size_t bytes,
                   bool stops_at_fault);
  // Later launches stop at a fault that those so far have found.
  void count_launch();
  // The fault record for the next launch. `item` says which of a list of arguments it checks, from
  // 1.
  Faults faults(int64_t item = 0) {
    may_hold_fault_ = true;
    return {equipment_->record, equipment_->alarm, tag_, function_, item};
  }

  // For CUB and cuBLAS, which launch for themselves, and which no fault stops. It queues what has
  // been listed. If a fault stops that, the scratch memory that they read is cleared.
  cudaStream_t for_library(std::initializer_list<Block> scratch_inputs = {});
  bool multiply(const stw_matmul_args& args, void* out);

 private:
  // These are slow to create, and freeing them synchronizes the whole GPU. So new streams reuse
  // those of closed ones.
  struct Equipment {
    int device;
    FaultRecord* record = nullptr;
    int* alarm = nullptr;
    Staging staging;
    Launches launches;
    Blas blas;
  };
  class Spares;

  std::unique_lock<std::mutex> enter();
  void clear_if_stopped(std::span<const Block> blocks);
  void submit(std::span<const Block> scratch_inputs = {});
  void clear_fault() const;
  bool has_alarm() const;
  void wait_for_fault();
  void close() noexcept;

  const Device& device_;
  cudaStream_t native_;
  bool owned_ = false;
  Equipment* equipment_ = nullptr;
  std::mutex mutex_;
  Results results_;
  bool may_hold_fault_ = false;  // a launch since the last wait has checked something
  FaultRecord::Word last_queued_tag_ = 0;

  // Of the call in progress.
  Scratch* scratch_ = nullptr;
  void (*launch_nothing_)(Stream&) = nullptr;
  const char* function_ = nullptr;
  FaultRecord::Word tag_ = 0, last_listed_tag_ = 0;
  std::optional<size_t> last_stoppable_;  // the place of that launch's parameter
};

}  // namespace stw::cuda
