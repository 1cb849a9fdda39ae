// What the core asks of the operating system. `system/` has a folder for each kind.
#pragma once

#include <cstdint>

namespace stw::system {

// Memory aligned to 64 bytes, on huge pages if it is large; null if there is none.
void* allocate(int64_t bytes);
void release(void* data, int64_t bytes);

int64_t physical_memory();

// The cores that this process may use, by its affinity mask and its container's CPU quota.
int64_t available_cores();

// Starts a detached thread that takes none of the host's signals, and says whether that worked.
bool start_thread(void* (*main)(void*), void* argument);

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

}  // namespace stw::system
