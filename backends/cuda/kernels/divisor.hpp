// Division with remainder by a fixed number. A GPU has no instruction for integer division, so
// powers of two and small dividends take a shortcut.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <cstdint>

#include "contract/portable.h"

namespace stw::cuda {

class Divisor {
 public:
  struct Result {
    int64_t quotient, remainder;
  };

  Divisor() = default;
  explicit Divisor(int64_t value)
      : value_(value),
        shift_(std::has_single_bit(static_cast<uint64_t>(value))
                   ? std::countr_zero(static_cast<uint64_t>(value))
                   : -1) {}

  STW_PORTABLE int64_t value() const { return value_; }

  __device__ Result split(int64_t item) const {
    int64_t quotient = 0;
    if (shift_ >= 0) {
      quotient = item >> shift_;
    } else if (item >= value_) {
      quotient = static_cast<int64_t>(static_cast<uint64_t>(item) / static_cast<uint64_t>(value_));
    }
    return {quotient, item - quotient * value_};
  }

 private:
  int64_t value_ = 1;
  int64_t shift_ = 0;
};

}  // namespace stw::cuda
