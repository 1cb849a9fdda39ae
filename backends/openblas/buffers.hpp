// OpenBLAS's packing buffers. Its own allocator maps 128 MB for each and retries for ever when that
// fails, so the module is linked to call ours, which are reserved before a matmul starts.
#pragma once

#include <cstdint>

namespace stw::openblas {

// Reserves buffers for `count()` more threads to be inside OpenBLAS at once, for a scope.
class BufferReservation {
 public:
  explicit BufferReservation(int64_t wanted);
  BufferReservation(const BufferReservation&) = delete;
  BufferReservation& operator=(const BufferReservation&) = delete;
  ~BufferReservation();

  // Fewer than wanted, or none, when memory is short.
  int64_t count() const { return count_; }

 private:
  int64_t count_ = 0;
};

}  // namespace stw::openblas
