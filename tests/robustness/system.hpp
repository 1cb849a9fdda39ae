// Stands between the library and the system, so that a test can make any of its requests fail.
#pragma once

#include <atomic>
#include <cstdint>

namespace strewn::tests {

enum class Request : uint8_t { kMemory, kFile, kThread };

// The requests of one kind are counted from 0, and `count` of them fail from number `first` on.
struct Fault {
  static constexpr int kKill = -1;   // the process dies in place of the request
  static constexpr int kShort = -2;  // a read or a write moves one byte

  Request kind;
  int64_t first;
  int64_t count;
  int error;  // for errno, or one of the above
  std::atomic<int64_t> requests{0};
};

// Null ends it.
void inject(Fault* fault);

// With this, the machine seems to have no memory to spare. Strewn then caches no blocks, so that
// each of its allocations is a request.
void hide_spare_memory(bool hidden);

// Makes /proc/self/mountinfo and each path with "/cgroup" lie under `root`. Null ends it.
void move_control_groups(const char* root);

// The blocks from `new` that have not been deleted.
int64_t heap_blocks();

}  // namespace strewn::tests
