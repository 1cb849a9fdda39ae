#include "openblas/buffers.hpp"

#include <atomic>
#include <new>

namespace stw::openblas {
namespace {

// OpenBLAS packs a block of one operand, at most 2048 by 1024, and a panel of the other, at most
// 1024 by a tile's side. In f64 that is 24 MB. Pages that it does not reach are never touched.
struct Buffer {
  alignas(4096) char bytes[32 << 20];
  std::atomic<bool> taken{false};
  Buffer* next = nullptr;
};

// The list only grows and has no lock, so a forked child can use it.
std::atomic<Buffer*> buffers{nullptr};
std::atomic<int64_t> unreserved{0};

bool add_buffer() {
  auto* buffer = new (std::nothrow) Buffer;
  if (!buffer) return false;
  while (!buffers.compare_exchange_weak(buffer->next, buffer)) {
  }
  return true;
}

bool reserve_buffer() {
  int64_t left = unreserved.load();
  while (left > 0 && !unreserved.compare_exchange_weak(left, left - 1)) {
  }
  return left > 0 || add_buffer();
}

}  // namespace

BufferReservation::BufferReservation(int64_t wanted) {
  while (count_ < wanted && reserve_buffer()) ++count_;
}

BufferReservation::~BufferReservation() { unreserved += count_; }

// A caller with a reservation always finds a free buffer. The loop adds one for an OpenMP build of
// OpenBLAS, which also takes a buffer as it loads.
extern "C" void* __wrap_blas_memory_alloc(int /*position*/) {
  for (;; add_buffer()) {
    for (Buffer* buffer = buffers; buffer; buffer = buffer->next) {
      if (!buffer->taken.exchange(true)) return buffer;
    }
  }
}

extern "C" void __wrap_blas_memory_free(void* buffer) {
  static_cast<Buffer*>(buffer)->taken = false;
}

}  // namespace stw::openblas
