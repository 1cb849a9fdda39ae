// Counts are 64 bits wide everywhere, and addresses only 32 in WebAssembly.
#pragma once

#include <cstddef>

#include "core/error.hpp"

namespace stw {

// A count that no allocation has vouched for, as the size of a container or a mapping.
inline size_t checked_size(int64_t count) {
  if constexpr (sizeof(size_t) < sizeof count) {
    if (count > PTRDIFF_MAX) {
      fail(STW_ERROR_MEMORY, "", "a size of ", count, " is beyond this platform's 32 bits");
    }
  }
  return static_cast<size_t>(count);
}

}  // namespace stw
