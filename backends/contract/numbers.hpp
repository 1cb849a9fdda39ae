// The element types in C++, and conversions between them by the rules of `stw_cast`.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

#include "dtype.hpp"
#include "portable.h"

namespace stw {

struct Half {
  uint16_t bits;
};
struct Bfloat {
  uint16_t bits;
};
struct Bool {
  uint8_t byte;
};

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Half> || std::is_same_v<T, Bfloat>;

template <class T>
using Compute = std::conditional_t<kIsHalf<T>, float,
                                   std::conditional_t<std::is_floating_point_v<T>, T, int64_t>>;

// Each of these calls `visit` with a value of the type.
template <class Visit>
STW_PORTABLE decltype(auto) with_floating_type(stw_dtype dtype, const Visit& visit) {
  switch (dtype) {
    case STW_F32:
      return visit(float{});
    case STW_F64:
      return visit(double{});
    case STW_F16:
      return visit(Half{});
    default:
      return visit(Bfloat{});
  }
}

template <class Visit>
STW_PORTABLE decltype(auto) with_index_type(stw_dtype dtype, const Visit& visit) {
  switch (dtype) {
    case STW_I32:
      return visit(int32_t{});
    case STW_U32:
      return visit(uint32_t{});
    default:
      return visit(int64_t{});
  }
}

template <class Visit>
STW_PORTABLE decltype(auto) with_type(stw_dtype dtype, const Visit& visit) {
  switch (dtype) {
    case STW_I8:
      return visit(int8_t{});
    case STW_U8:
      return visit(uint8_t{});
    case STW_BOOL:
      return visit(Bool{});
    default:
      return is_floating(dtype) ? with_floating_type(dtype, visit) : with_index_type(dtype, visit);
  }
}

template <class Visit>
decltype(auto) with_compute_type(stw_dtype dtype, const Visit& visit) {
  switch (compute_type(dtype)) {
    case STW_F32:
      return visit(float{});
    case STW_F64:
      return visit(double{});
    default:
      return visit(int64_t{});
  }
}

// An unsigned integer of that many bytes, for code that only moves elements.
template <class Visit>
decltype(auto) with_size(int64_t bytes, const Visit& visit) {
  switch (bytes) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    default:
      return visit(uint64_t{});
  }
}

STW_PORTABLE inline float widen(Half value) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(value.bits));
#else
  const uint32_t sign = (value.bits & 0x8000U) << 16;
  const uint32_t magnitude = value.bits & 0x7fffU;
  const uint32_t rebias = magnitude >= 0x7c00 ? 0x70000000 : 0x38000000;
  const uint32_t bits = magnitude < 0x400
                            ? std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F)
                            : (magnitude << 13) + rebias;
  return std::bit_cast<float>(sign | bits);
#endif
}
STW_PORTABLE inline float widen(Bfloat value) {
  return std::bit_cast<float>(uint32_t{value.bits} << 16);
}
STW_PORTABLE inline int64_t widen(Bool value) { return value.byte != 0; }
template <class T>
STW_PORTABLE Compute<T> widen(T value) {
  return value;
}

STW_PORTABLE inline Half round_to_half(float value) {
#ifdef __CUDA_ARCH__
  return {__half_as_ushort(__float2half_rn(value))};
#else
  const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7fffffff;
  uint32_t bits = 0;
  if (magnitude >= 0x47800000) {
    bits = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
  } else if (magnitude < 0x38800000) {
    // Adding a half leaves exactly the bits of a subnormal, rounded.
    bits = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
  } else {
    bits = (magnitude - 0x38000000 + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  }
  return {static_cast<uint16_t>(bits | (std::bit_cast<uint32_t>(value) >> 16 & 0x8000))};
#endif
}

STW_PORTABLE inline Bfloat round_to_bfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = std::isnan(value) ? bits | 0x400000 : bits + 0x7fff + ((bits >> 16) & 1);
  return {static_cast<uint16_t>(rounded >> 16)};
}

// Rounds an inexact value to the neighbour with an odd last bit, so that rounding the result to 16
// bits has no double-rounding error.
STW_PORTABLE inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const auto bits = std::bit_cast<uint32_t>(nearest);
  if (nearest == value || std::isnan(value) || (bits & 1) != 0) return nearest;
  return std::bit_cast<float>(std::abs(nearest) > std::abs(value) ? bits - 1 : bits + 1);
}

template <class To, class From>
STW_PORTABLE To cast(From from) {
  const auto value = widen(from);
  if constexpr (std::is_same_v<To, Bool>) {
    return {value != 0};
  } else if constexpr (kIsHalf<To> && !std::is_same_v<Compute<From>, float>) {
    return cast<To>(round_to_odd(static_cast<double>(value)));
  } else if constexpr (std::is_same_v<To, Half>) {
    return round_to_half(value);
  } else if constexpr (std::is_same_v<To, Bfloat>) {
    return round_to_bfloat(value);
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<Compute<From>>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    return std::isnan(value) ? To{} : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

// Sums and products that wrap for integers.
template <class T>
STW_PORTABLE T plus(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  } else {
    return a + b;
  }
}

template <class T>
STW_PORTABLE T times(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
  } else {
    return a * b;
  }
}

STW_PORTABLE inline int64_t negated(int64_t value) { return times<int64_t>(value, -1); }

// Avoids the hardware's traps on a divisor of 0, which gives 0, and on INT64_MIN / -1.
STW_PORTABLE inline int64_t floor_quotient(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return times(a, b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

STW_PORTABLE inline int64_t floor_remainder(int64_t a, int64_t b) {
  return b == 0 ? 0 : plus(a, negated(times(floor_quotient(a, b), b)));
}

STW_PORTABLE inline char* advance(const void* data, stw_dtype dtype, int64_t elements) {
  return static_cast<char*>(const_cast<void*>(data)) + elements * size_of(dtype);
}

}  // namespace stw
