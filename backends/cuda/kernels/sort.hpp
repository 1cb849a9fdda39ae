// A stable sort of keys with their positions.
#pragma once

#include "cuda/kernels/numbers.hpp"

namespace stw::cuda {

struct Pairs {
  // Scratch space that is wide enough for keys of `key_bits`, and for `count` positions.
  static Pairs allocate(Stream& stream, int64_t count, int key_bits);

  // The keys must have no more than `key_bits`. The pairs may move to other scratch space.
  void sort(Stream& stream, int key_bits);
  void sort_with_cub(Stream& stream, int key_bits);

  Pairs part(int64_t first, int64_t length) const {
    const auto from_first = [&](const Numbers& all) {
      return Numbers{static_cast<uint32_t*>(all.data) + (all.wide ? 2 : all.step) * first, all.wide,
                     all.step};
    };
    return {from_first(keys), from_first(positions), length};
  }

  Numbers keys, positions;
  int64_t count;
};

}  // namespace stw::cuda
