// Adjacent elements that a thread reads or writes at once: 16 bytes, wherever the layout allows.
#pragma once

#include <cstring>

#include "contract/numbers.hpp"
#include "cuda/kernels/for_each.hpp"

namespace stw::cuda {

constexpr int64_t kWidestAccess = 16;

template <class T, int kCount>
struct Pack {
  __device__ T& operator[](int i) { return elements[i]; }
  __device__ const T& operator[](int i) const { return elements[i]; }

  T elements[kCount];
};

// Plain bytes, in the type that the compiler moves with one instruction.
template <int kBytes>
using Piece = std::conditional_t<
    kBytes == 16, uint4,
    std::conditional_t<kBytes == 8, uint64_t,
                       std::conditional_t<kBytes == 4, uint32_t,
                                          std::conditional_t<kBytes == 2, uint16_t, uint8_t>>>>;

// Calls `visit` with a piece of that many bytes.
template <class Visit>
void with_piece(int64_t bytes, const Visit& visit) {
  bytes == kWidestAccess ? visit(uint4{}) : with_size(bytes, visit);
}

// The widest access, in bytes, that each of these addresses, strides and sizes allows.
inline int64_t widest_access(std::initializer_list<int64_t> bytes) {
  int64_t all = kWidestAccess;
  for (const int64_t count : bytes) all |= count;
  return all & -all;
}

inline int64_t address_of(const void* data) { return reinterpret_cast<intptr_t>(data); }

// nvcc's `std::bit_cast` fails on some aggregates.
template <class To, class From>
__device__ To reinterpreted(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Tells the compiler that the address is in global memory, which avoids a generic load or store.
__device__ inline void assume_global([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
#endif
}

__device__ inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// The address must be in the device's global memory, and a multiple of the size or of 16.
template <class T>
__device__ T read(const void* from) {
  assume_global(from);
  constexpr int kBytes = sizeof(T) < kWidestAccess ? sizeof(T) : kWidestAccess;
  Pack<Piece<kBytes>, sizeof(T) / kBytes> pieces;
  unrolled<sizeof(T) / kBytes>(
      [&](int i) { pieces[i] = static_cast<const Piece<kBytes>*>(from)[i]; });
  return reinterpreted<T>(pieces);
}

template <class T>
__device__ void write(void* to, const T& value) {
  assume_global(to);
  constexpr int kBytes = sizeof(T) < kWidestAccess ? sizeof(T) : kWidestAccess;
  const auto pieces = reinterpreted<Pack<Piece<kBytes>, sizeof(T) / kBytes>>(value);
  unrolled<sizeof(T) / kBytes>([&](int i) { static_cast<Piece<kBytes>*>(to)[i] = pieces[i]; });
}

// For a result too large to stay in cache, which would push out what is still to be read.
template <class Piece>
__device__ void write_once(void* to, const Piece& piece) {
#ifdef __CUDA_ARCH__
  __stcs(static_cast<Piece*>(to), piece);
#else
  write(to, piece);
#endif
}

template <int kCount, class T>
__device__ Pack<T, kCount> repeated(T value) {
  Pack<T, kCount> values;
  unrolled<kCount>([&](int i) { values[i] = value; });
  return values;
}

template <class To, class From, int kCount>
__device__ Pack<To, kCount> cast_each(const Pack<From, kCount>& from) {
  Pack<To, kCount> to;
  unrolled<kCount>([&](int i) { to[i] = cast<To>(from[i]); });
  return to;
}

template <class Real>
constexpr stw_dtype kDtypeOf = std::is_integral_v<Real> ? STW_I64
                               : sizeof(Real) == 4      ? STW_F32
                                                        : STW_F64;

// Not inlined, so that each conversion exists once and the kernels stay small.
template <class Real>
__device__ __noinline__ Real load_converted(const void* from, stw_dtype dtype) {
  return with_type(dtype, [&]<class T>(T) { return cast<Real>(*static_cast<const T*>(from)); });
}

template <class Real>
__device__ __noinline__ void store_converted(void* to, stw_dtype dtype, Real value) {
  with_type(dtype, [&]<class T>(T) { *static_cast<T*>(to) = cast<T>(value); });
}

// Loads elements of any type as a compute type. If kCount > 1 the type must be f32, f16 or bf16.
template <class Real, int kCount = 1>
__device__ Pack<Real, kCount> load(const void* from, stw_dtype dtype) {
  if (dtype == kDtypeOf<Real>) return read<Pack<Real, kCount>>(from);
  if constexpr (kCount == 1) {
    return {load_converted<Real>(from, dtype)};
  } else {
    if (dtype == STW_F16) return cast_each<Real>(read<Pack<Half, kCount>>(from));
    return cast_each<Real>(read<Pack<Bfloat, kCount>>(from));
  }
}

template <class Real, int kCount>
__device__ void store(void* to, stw_dtype dtype, const Pack<Real, kCount>& values) {
  if (dtype == kDtypeOf<Real>) return write(to, values);
  if constexpr (kCount == 1) {
    store_converted(to, dtype, values[0]);
  } else {
    dtype == STW_F16 ? write(to, cast_each<Half>(values)) : write(to, cast_each<Bfloat>(values));
  }
}

template <class Real>
__device__ Real load_element(const void* data, stw_dtype dtype, int64_t i) {
  return load<Real>(advance(data, dtype, i), dtype)[0];
}

template <class Real>
__device__ void store_element(void* data, stw_dtype dtype, int64_t i, Real value) {
  store(advance(data, dtype, i), dtype, Pack<Real, 1>{value});
}

// A piece that is filled with one value.
template <class Piece>
Piece piece_of(double value, stw_dtype dtype) {
  char bytes[kWidestAccess];
  with_type(dtype, [&]<class T>(T) {
    const T element = cast<T>(value);
    for (size_t at = 0; at < sizeof bytes; at += sizeof element)
      std::memcpy(bytes + at, &element, sizeof element);
  });
  Piece piece;
  std::memcpy(&piece, bytes, sizeof piece);
  return piece;
}

}  // namespace stw::cuda
