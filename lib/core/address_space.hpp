// Sizes are 64 bits wide on every platform, but addresses are only 32 bits in WebAssembly.
#pragma once

#include <cstddef>

#include "core/error.hpp"

namespace stw {

// Converts a count to size_t for a container or a mapping. Throws if the address space is too
// small.
inline size_t checked_size(int64_t count) {
  if constexpr (sizeof(size_t) < sizeof count) {
    if (count > PTRDIFF_MAX) {
      fail(STW_ERROR_MEMORY, "", "a size of ", count, " is beyond this platform's 32 bits");
    }
  }
  return static_cast<size_t>(count);
}

}  // namespace stw
