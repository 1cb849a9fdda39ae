// Element `i` of each distribution of `stw_random_args`.
#pragma once

#include <numbers>

#include "dense_kernels.h"
#include "numbers.hpp"
#include "random.h"

namespace stw {

STW_PORTABLE inline double draw_fraction(uint64_t key, int64_t i) {
  return static_cast<double>(stw_random_bits(key, static_cast<uint64_t>(i)) >> 11) * 0x1p-53;
}

// The top 64 bits of the 128-bit product.
STW_PORTABLE inline uint64_t scale_down(uint64_t bits, uint64_t span) {
  const uint64_t low = (bits & 0xffffffff) * (span & 0xffffffff);
  const uint64_t middle = (bits >> 32) * (span & 0xffffffff) + (low >> 32);
  const uint64_t other = (bits & 0xffffffff) * (span >> 32) + (middle & 0xffffffff);
  return (bits >> 32) * (span >> 32) + (middle >> 32) + (other >> 32);
}

STW_PORTABLE inline int64_t draw_integer(const stw_random_args& args, int64_t i) {
  const uint64_t span = static_cast<uint64_t>(args.high) - static_cast<uint64_t>(args.low);
  const uint64_t bits = stw_random_bits(args.key, static_cast<uint64_t>(i));
  return plus(args.low, static_cast<int64_t>(scale_down(bits, span)));
}

STW_PORTABLE inline double draw_normal(const stw_random_args& args, int64_t i) {
  const double radius = std::sqrt(-2 * std::log(1 - draw_fraction(args.key, 2 * i)));
  const double angle = 2 * std::numbers::pi * draw_fraction(args.key, 2 * i + 1);
  return args.first + args.second * radius * std::cos(angle);
}

// A draw that would round up to the excluded upper bound in T gives the lower bound instead.
template <class T>
STW_PORTABLE double draw_uniform(const stw_random_args& args, int64_t i) {
  const double value = args.first + (args.second - args.first) * draw_fraction(args.key, i);
  return widen(cast<T>(value)) < widen(cast<T>(args.second)) ? value : args.first;
}

}  // namespace stw
