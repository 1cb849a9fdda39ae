// Large blocks are mappings on huge pages, and the others come from the heap.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "core/system.hpp"

namespace stw::system {
namespace {

constexpr int64_t kHugePage = int64_t{2} << 20;

// From here up a block is its own mapping, which goes straight back to the system when it is freed.
constexpr int64_t kMinMappingBytes = kHugePage;

void* map_aligned(size_t bytes) {
  void* mapping =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const size_t head = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  char* data = static_cast<char*>(mapping) + head;
  if (head > 0) munmap(mapping, head);
  munmap(data + bytes, kHugePage - head);
#ifdef MADV_HUGEPAGE
  madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return data;
}

}  // namespace

void* allocate(int64_t bytes) {
  if (static_cast<uint64_t>(bytes) > SIZE_MAX / 2) return nullptr;
  const auto size = static_cast<size_t>(bytes);
  return bytes >= kMinMappingBytes ? map_aligned(size) : std::aligned_alloc(64, size);
}

void release(void* data, int64_t bytes) {
  if (bytes >= kMinMappingBytes) {
    munmap(data, static_cast<size_t>(bytes));
  } else {
    std::free(data);
  }
}

int64_t physical_memory() { return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

}  // namespace stw::system
