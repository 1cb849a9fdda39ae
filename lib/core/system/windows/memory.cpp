// The heap maps large blocks by itself. Huge pages need a privilege that few programs have.

#include <malloc.h>
#include <windows.h>

#include "core/system.hpp"

namespace stw::system {

void* allocate(int64_t bytes) { return _aligned_malloc(static_cast<size_t>(bytes), 64); }

void release(void* data, int64_t /*bytes*/) { _aligned_free(data); }

int64_t physical_memory() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return static_cast<int64_t>(status.ullTotalPhys);
}

}  // namespace stw::system
