// CUB's stable sort of keys with their positions.
#pragma once

#include "contract/portable.h"
#include "cuda/toolkit/stream.hpp"

namespace stw::cuda {

// Unsigned numbers of 32 or 64 bits. Null data stands for 0, 1, 2 and so on.
struct Numbers {
  STW_PORTABLE uint64_t operator[](int64_t i) const {
    if (!data) return static_cast<uint64_t>(i);
    return wide ? static_cast<const uint64_t*>(data)[i] : static_cast<const uint32_t*>(data)[i];
  }

  STW_PORTABLE void set(int64_t i, uint64_t value) const {
    if (wide) {
      static_cast<uint64_t*>(data)[i] = value;
    } else {
      static_cast<uint32_t*>(data)[i] = static_cast<uint32_t>(value);
    }
  }

  void* data;
  stw_bool wide;
};

struct Pairs {
  // Scratch space that is wide enough for keys of `key_bits`, and for `count` positions.
  static Pairs allocate(Stream& stream, int64_t count, int key_bits);

  // Sorts by the lowest `key_bits` of the keys. The pairs may move to other scratch space.
  void sort(Stream& stream, int key_bits);

  Pairs part(int64_t first, int64_t length) const {
    const auto from_first = [&](const Numbers& all) {
      return Numbers{static_cast<uint32_t*>(all.data) + (all.wide ? 2 * first : first), all.wide};
    };
    return {from_first(keys), from_first(positions), length};
  }

  Numbers keys, positions;
  int64_t count;
};

}  // namespace stw::cuda
