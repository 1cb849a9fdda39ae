// For code that calls a library which hangs or crashes when an allocation fails. Such a library is
// called only while the address space has room to spare.
#pragma once

#include <atomic>
#include <cstdint>

#ifdef __linux__
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace stw {

// What one thread may need inside a library: its generated code, its packing buffers and the heap.
constexpr int64_t kLibraryBytes = int64_t{64} << 20;

#ifdef __linux__

inline bool overcommit_is_off() {
  char mode = 0;
  const int file = open("/proc/sys/vm/overcommit_memory", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool off = read(file, &mode, 1) == 1 && mode == '2';
  close(file);
  return off;
}

// Whether that many more bytes could be mapped now. It tries a mapping only if a limit is set.
inline bool has_room(int64_t bytes) {
  static const bool always_limited = sizeof(void*) < 8 || overcommit_is_off();
  const auto is_set = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  if (!always_limited && !is_set(RLIMIT_AS) && !is_set(RLIMIT_DATA)) return true;
  if (static_cast<uint64_t>(bytes) > SIZE_MAX / 2) return false;
  const auto size = static_cast<size_t>(bytes);
  void* trial = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, size) == 0;
}

#else

inline bool has_room(int64_t /*bytes*/) { return true; }

#endif

// Reserves address space for one launch, on top of the launches in progress on other threads.
class Headroom {
 public:
  explicit Headroom(int64_t wanted_workers) : workers_(wanted_workers) {
    while (workers_ > 0 && !has_room(claimed_ += bytes())) {
      claimed_ -= bytes();
      workers_ /= 2;
    }
  }
  Headroom(const Headroom&) = delete;
  Headroom& operator=(const Headroom&) = delete;
  ~Headroom() { claimed_ -= bytes(); }

  // How many of the wanted workers there is room for, which may be none.
  int64_t workers() const { return workers_; }

 private:
  // A thread of the pool may be new, and glibc then maps a stack of 8 MB and a heap of 128.
  static constexpr int64_t kThreadBytes = int64_t{136} << 20;
  static inline std::atomic<int64_t> claimed_{0};

  int64_t bytes() const {
    return workers_ == 0 ? 0 : workers_ * kLibraryBytes + (workers_ - 1) * kThreadBytes;
  }

  int64_t workers_;
};

}  // namespace stw
