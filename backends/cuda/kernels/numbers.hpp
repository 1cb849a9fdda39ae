// A list of rows, keys or positions, which is kept in 32 bits where that is enough.
#pragma once

#include "contract/portable.h"
#include "cuda/toolkit/stream.hpp"

// Tests lower this, to reach the wide numbers without billions of elements.
#ifndef STW_MOST_NARROW
#define STW_MOST_NARROW INT32_MAX
#endif

namespace stw::cuda {

// Unsigned numbers of 32 or 64 bits. Null data stands for 0, 1, 2 and so on.
struct Numbers {
  static Numbers allocate(Stream& stream, int64_t count, bool wide) {
    return {stream.scratch<uint32_t>(wide ? 2 * count : count), wide};
  }

  STW_PORTABLE uint64_t operator[](int64_t i) const {
    if (!data) return static_cast<uint64_t>(i);
    return wide ? static_cast<const uint64_t*>(data)[i]
                : static_cast<const uint32_t*>(data)[i * step];
  }

  STW_PORTABLE void set(int64_t i, uint64_t value) const {
    if (wide) {
      static_cast<uint64_t*>(data)[i] = value;
    } else {
      static_cast<uint32_t*>(data)[i * step] = static_cast<uint32_t>(value);
    }
  }

  // Null unless they are of 32 bits.
  STW_PORTABLE const uint32_t* narrow() const {
    return wide ? nullptr : static_cast<const uint32_t*>(data);
  }

  void* data;
  int wide;
  int step = 1;  // 2 where narrow keys and positions alternate
};

}  // namespace stw::cuda
