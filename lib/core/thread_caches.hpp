// Per-thread caches of small free blocks, so that concurrent threads do not queue for the
// allocator's lock. The allocator counts these blocks as live, and subtracts them when it reports
// its counters.
#pragma once

#include <mutex>
#include <utility>

#include "core/size_classes.hpp"
#include "core/spin.hpp"

#include "contract/hashing.hpp"

namespace stw::memory {

class alignas(128) ThreadCache {
 public:
  static constexpr int kClasses = class_of(kSmallBytes) + 1;

  // A free block of that class, or null. `tensors` is 1 if it is for a tensor object, and otherwise
  // 0.
  void* take(int size_class, int64_t tensors) {
    const std::lock_guard guard(lock);
    FreeBlock* block = heads_[size_class];
    if (!block) return nullptr;
    heads_[size_class] = block->next;
    count(-block->capacity, tensors);
    return block;
  }

  // Returns false when the cache is full and should be emptied.
  bool put(void* data, int size_class, int64_t tensors) {
    constexpr int64_t kMaxBytes = 4 * kSmallBytes;
    const std::lock_guard guard(lock);
    heads_[size_class] = FreeBlock::link(data, capacity_of(size_class), heads_[size_class]);
    count(capacity_of(size_class), -tensors);
    return bytes() <= kMaxBytes;
  }

  // Removes every block and calls `visit(data, size_class)` with it, under this cache's lock.
  template <class Visit>
  void empty(const Visit& visit) {
    const std::lock_guard guard(lock);
    for (int size_class = 0; bytes() > 0; ++size_class) {
      while (FreeBlock* block = heads_[size_class]) {
        heads_[size_class] = block->next;
        count(-block->capacity, 0);
        visit(block, size_class);
      }
    }
  }

  // These take no lock. A tensor may be allocated from one cache and freed to another, so only the
  // sum of `tensors` over all caches has a meaning.
  int64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  int64_t tensors() const { return tensors_.load(std::memory_order_relaxed); }

  SpinLock lock;

 private:
  void count(int64_t more_bytes, int64_t more_tensors) {
    bytes_.store(bytes() + more_bytes, std::memory_order_relaxed);
    tensors_.store(tensors() + more_tensors, std::memory_order_relaxed);
  }

  std::atomic<int64_t> bytes_{0}, tensors_{0};
  FreeBlock* heads_[kClasses] = {};
};

struct ThreadCaches {
  static constexpr int kBits = 6;

  // The calling thread's cache. The library has no thread-local state, so it hashes the stack
  // address.
  ThreadCache& own() {
    const uint64_t stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) >> 17;
    return all[fibonacci_hash(stack) >> (64 - kBits)];
  }

  // Set once two threads have contended for the allocator's lock. Until then the peak count is
  // exact.
  alignas(128) std::atomic<bool> in_use{false};
  ThreadCache all[1 << kBits];
};

}  // namespace stw::memory
