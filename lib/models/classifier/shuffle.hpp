#pragma once

#include <span>
#include <utility>

#include "contract/random.h"

namespace stw::models::classifier {

// Fisher and Yates's, with the same result on every platform.
inline void shuffle(std::span<int32_t> values, uint64_t key) {
  for (size_t left = values.size(); left > 1; --left)
    std::swap(values[left - 1], values[(stw_random_bits(key, left) >> 32) * left >> 32]);
}

}  // namespace stw::models::classifier
