// The allocator's size classes and free lists.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <new>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes) ((void)(data), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(data, bytes) ((void)(data), (void)(bytes))
#endif

namespace stw::memory {

// Sizes rise by 64 bytes up to 1 KiB, and then by eighths of a power of two.
constexpr int64_t kGranule = 64;
constexpr int kClassesPerDoubling = 8;
constexpr int kClassCount = 448;
constexpr int64_t kSmallBytes = 64 << 10;

[[gnu::always_inline]] constexpr int class_of(int64_t bytes) {
  const auto last = static_cast<uint64_t>(std::max<int64_t>(bytes, 1) - 1) / kGranule;
  if (last < 2 * kClassesPerDoubling) return static_cast<int>(last);
  const int shift = static_cast<int>(std::bit_width(last)) - 4;
  return shift * kClassesPerDoubling + static_cast<int>(last >> shift);
}

constexpr int64_t capacity_of(int size_class) {
  const int shift = std::max(0, size_class / kClassesPerDoubling - 1);
  return (kGranule * (size_class - shift * kClassesPerDoubling + 1)) << shift;
}

// A free block holds its own link.
struct FreeBlock {
  static FreeBlock* link(void* data, int64_t capacity, FreeBlock* next) {
    ASAN_POISON_MEMORY_REGION(data, capacity);
    ASAN_UNPOISON_MEMORY_REGION(data, sizeof(FreeBlock));
    return new (data) FreeBlock{next, capacity};
  }

  FreeBlock* next;
  int64_t capacity;
};

}  // namespace stw::memory
