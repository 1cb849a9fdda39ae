// The process's caching allocator. Tensors, scratch space and the small objects of a training step
// all come from it, so that a warm step asks the system for nothing and takes no page faults.
#pragma once

#include <strewn/runtime.h>

#include <unordered_map>
#include <vector>

#include "contract/backend.h"

namespace stw {
namespace memory {

// At least `bytes`, aligned to 64; the block may be a larger one from the cache. Throws an Error.
stw_block allocate(int64_t bytes);
void release(const stw_block& block) noexcept;

// For small objects. The caller passes the same size on release. kTensor counts as a live tensor.
enum class Object { kOther, kTensor };
void* allocate_object(size_t bytes, Object object = Object::kOther);
void release_object(void* data, size_t bytes, Object object = Object::kOther) noexcept;

// Allocates a tensor object and one other under one lock, which costs a third of the smallest call.
struct Pair {
  void* tensor;
  void* other;
};
Pair allocate_pair(size_t tensor_bytes, size_t other_bytes);
void release_pair(Pair pair, size_t tensor_bytes, size_t other_bytes) noexcept;

int64_t count(stw_memory_counter counter);
void reset_peak();
void set_limit(int64_t bytes);
int64_t limit();
void trim();
// With no limit, the cache holds at most the peak of live bytes plus 64 KiB. A graph lowers that
// peak by releasing `bytes` early, so this raises the cache's allowance by as much, up to twice the
// peak.
void allow_for_early_releases(int64_t bytes);

}  // namespace memory

// A base for classes that are allocated from the cache.
struct Cached {
  static void* operator new(size_t bytes) { return memory::allocate_object(bytes); }
  static void operator delete(void* data, size_t bytes) { memory::release_object(data, bytes); }
};

template <class T>
struct CachedAllocator {
  using value_type = T;
  CachedAllocator() = default;
  template <class Other>
  CachedAllocator(const CachedAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(memory::allocate_object(count * kSize)); }
  void deallocate(T* data, size_t count) { memory::release_object(data, count * kSize); }
  friend bool operator==(CachedAllocator /*a*/, CachedAllocator /*b*/) { return true; }

 private:
  static constexpr size_t kSize = sizeof(T[1]);
};

template <class T>
using Vector = std::vector<T, CachedAllocator<T>>;

template <class Key, class Value>
using HashMap = std::unordered_map<Key, Value, std::hash<Key>, std::equal_to<Key>,
                                   CachedAllocator<std::pair<const Key, Value>>>;

}  // namespace stw
