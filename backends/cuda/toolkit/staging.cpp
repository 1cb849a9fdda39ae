#include "cuda/toolkit/staging.hpp"

#include "contract/rounding.hpp"

namespace stw::cuda {

void* Staging::reserve(int64_t bytes, cudaStream_t stream) {
  if (!memory_) {
    for (cudaEvent_t& event : emptied_) {
      if (!event) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    }
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, kSlots * kSlotBytes, cudaHostAllocDefault));
    memory_ = static_cast<char*>(memory);
  }
  if (used_ + bytes > kSlotBytes) {
    const int next = (slot_ + 1) % kSlots;
    check(cudaEventRecord(emptied_[slot_], stream));
    check(cudaEventSynchronize(emptied_[next]));
    slot_ = next;
    used_ = 0;
  }
  char* reserved = memory_ + slot_ * kSlotBytes + used_;
  used_ += round_up(bytes, 64);
  return reserved;
}

}  // namespace stw::cuda
