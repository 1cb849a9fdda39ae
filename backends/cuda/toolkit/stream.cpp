#include "cuda/toolkit/stream.hpp"

#include <cstring>
#include <list>
#include <memory>
#include <utility>

// A call's small pieces of scratch memory share allocations of this size. Tests set it to 0, so
// that each piece has bounds of its own.
#ifndef STW_SCRATCH_CHUNK_BYTES
#define STW_SCRATCH_CHUNK_BYTES (4 << 20)
#endif

namespace stw::cuda {

class Stream::Spares {
 public:
  // Never destroyed, since tensors may outlive `main`.
  static Spares& instance() {
    static auto* const spares = new Spares;
    return *spares;
  }

  Equipment* take(int device) {
    const std::lock_guard guard(mutex_);
    const auto found = std::ranges::find(idle_, device, &Equipment::device);
    if (found == idle_.end()) return &busy_.emplace_front(Equipment{device});
    busy_.splice(busy_.begin(), idle_, found);
    return &busy_.front();
  }

  void give_back(const Equipment* equipment) {
    const std::lock_guard guard(mutex_);
    const auto is_it = [&](const Equipment& other) { return &other == equipment; };
    idle_.splice(idle_.begin(), busy_, std::ranges::find_if(busy_, is_it));
  }

 private:
  std::mutex mutex_;
  std::list<Equipment> idle_, busy_;
};

Stream::Stream(const Device& device, cudaStream_t callers) : device_(device), native_(callers) {
  if (callers == cudaStreamPerThread) {
    fail("a context may change threads, so it cannot use cudaStreamPerThread", STW_ERROR_ARGUMENT);
  }
  if (callers) {
    int home = 0;
    check(cudaStreamGetDevice(callers, &home));
    if (home != device.number()) {
      fail("the stream belongs to cuda:" + std::to_string(home), STW_ERROR_ARGUMENT);
    }
  } else {
    check(cudaStreamCreateWithFlags(&native_, cudaStreamNonBlocking));
    owned_ = true;
  }
  try {
    equipment_ = Spares::instance().take(device.number());
    FaultRecord*& record = equipment_->record;
    if (!record) record = static_cast<FaultRecord*>(device.allocate(sizeof *record, native_));
    set_bytes(record, 0xff, sizeof *record);
  } catch (...) {
    close();
    throw;
  }
}

Stream::~Stream() { close(); }

void Stream::close() noexcept {
  cudaStreamSynchronize(native_);
  if (equipment_) Spares::instance().give_back(equipment_);
  if (owned_) cudaStreamDestroy(native_);
}

void* Stream::scratch_bytes(int64_t bytes) {
  constexpr int64_t kAlignment = 256;
  const auto allocate = [&](int64_t size) {
    scratch_.reserve(std::bit_ceil(scratch_.size() + 1));
    return static_cast<char*>(scratch_.emplace_back(device_.allocate(size, native_)));
  };
  bytes = std::max<int64_t>(bytes, 1);
  if (bytes > STW_SCRATCH_CHUNK_BYTES / 2) return allocate(bytes);
  const auto size = static_cast<size_t>(round_up(bytes, kAlignment));
  if (size > unused_scratch_.size())
    unused_scratch_ = {allocate(STW_SCRATCH_CHUNK_BYTES), size_t{STW_SCRATCH_CHUNK_BYTES}};
  return std::exchange(unused_scratch_, unused_scratch_.subspan(size)).data();
}

void Stream::set_bytes(void* data, uint8_t value, int64_t bytes) const {
  if (bytes > 0) check(cudaMemsetAsync(data, value, static_cast<size_t>(bytes), native_));
}

void Stream::upload(void* to, const void* from, int64_t bytes) {
  const std::lock_guard guard(mutex_);
  queue_upload(to, from, bytes);
}

void Stream::queue_upload(void* to, const void* from, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += Staging::kSlotBytes) {
    const int64_t part = std::min(bytes - done, Staging::kSlotBytes);
    const auto size = static_cast<size_t>(part);
    void* staged = equipment_->staging.reserve(part, native_);
    std::memcpy(staged, static_cast<const char*>(from) + done, size);
    check(cudaMemcpyAsync(static_cast<char*>(to) + done, staged, size, cudaMemcpyHostToDevice,
                          native_));
  }
}

void Stream::download(void* to, const void* from, int64_t bytes) {
  const std::lock_guard guard(mutex_);
  if (bytes == 0) return wait_for_fault();
  // A large copy goes straight to `to`, since the driver stages it as well as this code could.
  void* landing = bytes <= Staging::kSlotBytes ? equipment_->staging.reserve(bytes, native_) : to;
  const auto size = static_cast<size_t>(bytes);
  check(cudaMemcpyAsync(landing, from, size, cudaMemcpyDeviceToHost, native_));
  wait_for_fault();
  if (landing != to) std::memcpy(to, landing, size);
}

void Stream::synchronize() {
  const std::lock_guard guard(mutex_);
  wait_for_fault();
}

void Stream::wait_for_fault() {
  auto* seen = static_cast<FaultRecord*>(equipment_->staging.reserve(sizeof(FaultRecord), native_));
  check(cudaMemcpyAsync(seen, equipment_->record, sizeof *seen, cudaMemcpyDeviceToHost, native_));
  check(cudaStreamSynchronize(native_));
  if (!seen->holds_fault()) return;
  set_bytes(equipment_->record, 0xff, sizeof *seen);
  const stw_fault fault = seen->fault();
  if (fault.kind == STW_FAULT_NOT_FINITE || fault.kind == STW_FAULT_OVERFLOW)
    throw Failure{STW_ERROR_AUTOGRAD, {}, fault};
  throw Failure{
      fault.kind == STW_FAULT_UNPACKABLE ? STW_ERROR_ARGUMENT : STW_ERROR_INDEX, {}, fault};
}

void Stream::follow(const Stream* other) const {
  cudaEvent_t reached = nullptr;
  check(cudaEventCreateWithFlags(&reached, cudaEventDisableTiming));
  // Destroying the event does not cancel the queued wait.
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(reached, cudaEventDestroy);
  other ? check(cudaEventRecord(reached, other->native_)) : device_.record_all_work(reached);
  check(cudaStreamWaitEvent(native_, reached, cudaEventWaitDefault));
}

Stream::Call::Call(Stream& stream, const char* function) : stream_(stream), guard_(stream.mutex_) {
  stream.function_ = function;
  stream.rehearsing_ = false;
}

Stream::Call::~Call() {
  for (void* block : stream_.scratch_) cudaFreeAsync(block, stream_.native_);
  stream_.scratch_.clear();
  stream_.unused_scratch_ = {};
}

}  // namespace stw::cuda
