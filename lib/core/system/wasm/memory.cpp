// WebAssembly has one memory, which grows and has no pages to map.

#include <emscripten/heap.h>

#include <cstdlib>

#include "core/system.hpp"

namespace stw::system {

void* allocate(int64_t bytes) {
  return bytes > PTRDIFF_MAX ? nullptr : std::aligned_alloc(64, static_cast<size_t>(bytes));
}

void release(void* data, int64_t /*bytes*/) { std::free(data); }

int64_t physical_memory() { return emscripten_get_heap_max(); }

}  // namespace stw::system
