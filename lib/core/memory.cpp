#include "core/memory.hpp"

#include <mutex>
#include <utility>

#include "core/error.hpp"
#include "core/system.hpp"
#include "core/thread_caches.hpp"

namespace stw::memory {
namespace {

constinit ThreadCaches thread_caches;

void release_to_system(FreeBlock* block) {
  while (block) {
    const FreeBlock header = *block;
    ASAN_UNPOISON_MEMORY_REGION(block, header.capacity);
    system::release(block, header.capacity);
    block = header.next;
  }
}

class Cache {
 public:
  // Also tries the next `slack` larger size classes, so that sizes that vary from step to step can
  // reuse each other's blocks.
  stw_block allocate(int64_t bytes, int slack, Object object) {
    const int first = class_of(bytes);
    const int last = std::min(first + slack, kClassCount - 1);
    std::unique_lock guard = enter();
    for (int size_class = first; size_class <= last; ++size_class) {
      if (FreeBlock* block = pop(size_class)) {
        const int64_t capacity = block->capacity;
        add_live(capacity, object);
        guard.unlock();
        ASAN_UNPOISON_MEMORY_REGION(block, bytes);
        return {block, capacity};
      }
    }
    guard.unlock();
    return allocate_from_system(bytes, capacity_of(first), object);
  }

  // Gives null pointers unless both blocks are in the cache.
  Pair try_allocate_pair(int tensor_class, int other_class) {
    const std::unique_lock guard = enter();
    FreeBlock* first = lists_[tensor_class].head;
    if (!first || !(other_class == tensor_class ? first->next : lists_[other_class].head))
      return {};
    add_live(capacity_of(tensor_class) + capacity_of(other_class), Object::kTensor);
    return {pop(tensor_class), pop(other_class)};
  }

  struct Released {
    void* data;
    int size_class;
  };

  template <size_t kCount>
  void release(const Released (&blocks)[kCount], Object object) {
    std::unique_lock guard(lock);
    for (const auto& [data, size_class] : blocks) {
      const int64_t capacity = capacity_of(size_class);
      live -= capacity;
      cached += capacity;
      FreeList& list = lists_[size_class];
      list.head = FreeBlock::link(data, capacity, list.head);
      list.last_use = ++clock_;
    }
    tensors -= object == Object::kTensor;
    if (cached > cache_limit()) shrink(guard, cache_limit());
  }

  // Returns blocks to the system, and unlocks.
  void shrink(std::unique_lock<SpinLock>& guard, int64_t max_cached) {
    FreeBlock* evicted = nullptr;
    max_cached = std::max<int64_t>(max_cached, 0);
    while (cached > max_cached) {
      const int size_class = class_to_evict(cached - max_cached);
      while (cached > max_cached && lists_[size_class].head) {
        FreeBlock* block = pop(size_class);
        block->next = std::exchange(evicted, block);
      }
    }
    guard.unlock();
    release_to_system(evicted);
  }

  SpinLock lock;
  int64_t live = 0;
  int64_t peak = 0;
  int64_t peak_since_trim = 0;
  int64_t cached = 0;
  int64_t tensors = 0;
  int64_t system_allocations = 0;
  int64_t limit = 0;
  std::atomic<int64_t> released_early{0};

 private:
  struct FreeList {
    FreeBlock* head = nullptr;
    uint64_t last_use = 0;
  };

  // Takes the lock. Contention turns the thread caches on, except under a memory limit, which needs
  // exact counts.
  std::unique_lock<SpinLock> enter() {
    if (lock.try_lock()) [[likely]]
      return {lock, std::adopt_lock};
    lock.lock();
    if (limit == 0 && !thread_caches.in_use.load(std::memory_order_relaxed))
      thread_caches.in_use = true;
    return {lock, std::adopt_lock};
  }

  // Calls that alternate, such as serving and training, need more blocks than are ever live at
  // once. Under an explicit memory limit the cache may therefore fill whatever the limit leaves.
  int64_t cache_limit() const {
    if (limit > 0) return std::min(limit - live, machine_share_);
    const int64_t extra = std::min(released_early.load(std::memory_order_relaxed), peak_since_trim);
    return std::min(peak_since_trim + extra + kSmallBytes, machine_share_);
  }

  // The least recently used size class. A large block is not evicted for a small excess while
  // smaller ones can make room, since faulting its pages in again would cost far more.
  int class_to_evict(int64_t excess) const {
    const int last = class_of(std::max(8 * excess, kSmallBytes));
    int oldest = -1;
    for (int size_class = 0; size_class <= last || oldest < 0; ++size_class) {
      if (!lists_[size_class].head) continue;
      if (oldest < 0 || lists_[size_class].last_use < lists_[oldest].last_use) oldest = size_class;
    }
    return oldest;
  }

  FreeBlock* pop(int size_class) {
    FreeBlock* block = lists_[size_class].head;
    if (block) {
      lists_[size_class].head = block->next;
      cached -= block->capacity;
    }
    return block;
  }

  void add_live(int64_t capacity, Object object) {
    live += capacity;
    tensors += object == Object::kTensor;
    peak = std::max(peak, live);
    peak_since_trim = std::max(peak_since_trim, live);
  }

  [[gnu::noinline]] stw_block allocate_from_system(int64_t bytes, int64_t capacity, Object object) {
    const int64_t machine_share = system::physical_memory() / 8;
    std::unique_lock guard(lock);
    machine_share_ = machine_share;
    const int64_t in_use = live;
    const int64_t allowed = limit;
    if (allowed > 0 && capacity > allowed - in_use) {
      guard.unlock();
      fail(STW_ERROR_MEMORY, "", bytes, " more bytes would pass the memory limit of ", allowed,
           ", with ", in_use, " in use");
    }
    live += capacity;  // reserved now, so that two threads cannot both pass the limit
    shrink(guard, allowed > 0 ? allowed - live : cached);

    void* data = system::allocate(capacity);
    if (!data) {
      guard.lock();
      shrink(guard, 0);
      data = system::allocate(capacity);
    }
    guard.lock();
    live -= capacity;
    if (data) add_live(capacity, object);
    ++system_allocations;
    guard.unlock();
    if (!data) fail(STW_ERROR_MEMORY, "", "the system has no memory for ", bytes, " more bytes");
    ASAN_POISON_MEMORY_REGION(static_cast<char*>(data) + bytes, capacity - bytes);
    return {data, capacity};
  }

  FreeList lists_[kClassCount];
  uint64_t clock_ = 0;
  int64_t machine_share_ = 0;
};

// It has no destructor, so finalizers that run during exit can still release tensors.
constinit Cache cache;

struct AllLocks {
  static void lock() {
    for (ThreadCache& thread_cache : thread_caches.all) thread_cache.lock.lock();
    cache.lock.lock();
  }
  static void unlock() {
    cache.lock.unlock();
    for (ThreadCache& thread_cache : thread_caches.all) thread_cache.lock.unlock();
  }
};

[[gnu::constructor]] void guard_against_fork() {
  system::on_fork(AllLocks::lock, AllLocks::unlock, AllLocks::unlock);
}

bool uses_thread_cache(int64_t bytes) {
  return thread_caches.in_use.load(std::memory_order_relaxed) && bytes <= kSmallBytes;
}

void flush_to_shared_cache(ThreadCache& thread_cache) {
  thread_cache.empty([](void* data, int size_class) {
    cache.release({{data, size_class}}, Object::kOther);
  });
}

void disable_thread_caches() {
  thread_caches.in_use = false;
  std::ranges::for_each(thread_caches.all, flush_to_shared_cache);
}

stw_block take(int64_t bytes, int slack, Object object) {
  void* data = uses_thread_cache(bytes)
                   ? thread_caches.own().take(class_of(bytes), object == Object::kTensor)
                   : nullptr;
  if (!data) return cache.allocate(bytes, slack, object);
  ASAN_UNPOISON_MEMORY_REGION(data, bytes);
  return {data, capacity_of(class_of(bytes))};
}

void give_back(void* data, int64_t bytes, Object object) {
  if (!uses_thread_cache(bytes)) return cache.release({{data, class_of(bytes)}}, object);
  ThreadCache& thread_cache = thread_caches.own();
  if (!thread_cache.put(data, class_of(bytes), object == Object::kTensor))
    flush_to_shared_cache(thread_cache);
}

}  // namespace

stw_block allocate(int64_t bytes) {
  constexpr int64_t kMaxBytes = int64_t{1} << 59;
  if (bytes < 0 || bytes > kMaxBytes) fail(STW_ERROR_MEMORY, "", "no system has that much memory");
  return take(bytes, kClassesPerDoubling, Object::kOther);
}

void release(const stw_block& block) noexcept {
  give_back(block.data, block.capacity, Object::kOther);
}

void* allocate_object(size_t bytes, Object object) {
  return take(static_cast<int64_t>(bytes), 0, object).data;
}

void release_object(void* data, size_t bytes, Object object) noexcept {
  give_back(data, static_cast<int64_t>(bytes), object);
}

Pair allocate_pair(size_t tensor_bytes, size_t other_bytes) {
  const Pair pair = uses_thread_cache(0)
                        ? Pair()
                        : cache.try_allocate_pair(class_of(static_cast<int64_t>(tensor_bytes)),
                                                  class_of(static_cast<int64_t>(other_bytes)));
  if (pair.tensor) {
    ASAN_UNPOISON_MEMORY_REGION(pair.tensor, tensor_bytes);
    ASAN_UNPOISON_MEMORY_REGION(pair.other, other_bytes);
    return pair;
  }
  void* other = allocate_object(other_bytes);
  try {
    return {allocate_object(tensor_bytes, Object::kTensor), other};
  } catch (const std::exception&) {
    release_object(other, other_bytes);
    throw;
  }
}

void release_pair(Pair pair, size_t tensor_bytes, size_t other_bytes) noexcept {
  if (uses_thread_cache(0)) {
    release_object(pair.tensor, tensor_bytes, Object::kTensor);
    return release_object(pair.other, other_bytes);
  }
  cache.release({{pair.tensor, class_of(static_cast<int64_t>(tensor_bytes))},
                 {pair.other, class_of(static_cast<int64_t>(other_bytes))}},
                Object::kTensor);
}

int64_t count(stw_memory_counter counter) {
  int64_t thread_cached = 0, tensors = 0;
  for (const ThreadCache& thread_cache : thread_caches.all) {
    thread_cached += thread_cache.bytes();
    tensors += thread_cache.tensors();
  }
  const std::lock_guard guard(cache.lock);
  switch (counter) {
    case STW_LIVE_BYTES:
      return cache.live - thread_cached;
    case STW_PEAK_BYTES:
      return cache.peak;
    case STW_CACHED_BYTES:
      return cache.cached + thread_cached;
    case STW_LIVE_TENSORS:
      return cache.tensors + tensors;
    case STW_SYSTEM_ALLOCATIONS:
      return cache.system_allocations;
    default:
      return -1;
  }
}

void reset_peak() {
  disable_thread_caches();
  const std::lock_guard guard(cache.lock);
  cache.peak = cache.live;
}

void set_limit(int64_t bytes) {
  disable_thread_caches();
  std::unique_lock guard(cache.lock);
  cache.limit = bytes;
  if (bytes > 0) cache.shrink(guard, bytes - cache.live);
}

int64_t limit() {
  const std::lock_guard guard(cache.lock);
  return cache.limit;
}

void trim() {
  disable_thread_caches();
  std::unique_lock guard(cache.lock);
  cache.peak_since_trim = cache.live;
  cache.released_early = 0;
  cache.shrink(guard, 0);
}

void allow_for_early_releases(int64_t bytes) {
  if (bytes > cache.released_early.load(std::memory_order_relaxed)) cache.released_early = bytes;
}

}  // namespace stw::memory
