// What the core asks of the operating system.
#pragma once

#include <cstdint>
#include <string>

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

// The folder that holds this library, as an absolute path; "" if it cannot be told.
const std::string& library_folder();

// Loads a module for good and finds a symbol in it. Throws an Error with the loader's words.
void* load_symbol(const std::string& path, const char* symbol);

}  // namespace stw::system
