// Stands in for NVIDIA's header of this name, and adds what nvcc builds in.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "emulator.hpp"

#undef __shared__
#undef __noinline__
#undef __launch_bounds__
#undef __grid_constant__
#define __shared__ static  // blocks run one after another
#define __noinline__
#define __launch_bounds__(...)
// NOLINTNEXTLINE(bugprone-macro-parentheses): a reference, so that all threads share the one copy
#define __grid_constant__ &

inline const uint3& threadIdx = emulator::position.thread;
inline const uint3& blockIdx = emulator::position.block;
inline const dim3& blockDim = emulator::position.block_size;
inline const dim3& gridDim = emulator::position.grid_size;

inline void __syncthreads() { emulator::wait_for_block(); }
inline void __syncwarp() { emulator::exchange(~0U, 0, 0); }
inline int __popc(unsigned bits) { return std::popcount(bits); }

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = emulator::exchange(mask, bits, distance);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  return static_cast<unsigned>(emulator::exchange(mask, vote, emulator::kBallot));
}

// A thread gives way only at a barrier or a shuffle, so these are atomic as they stand.
template <class T>
T atomicAdd(T* to, T value) {
  return std::exchange(*to, *to + value);
}

template <class T>
T atomicCAS(T* to, T expected, T value) {
  return *to == expected ? std::exchange(*to, value) : *to;
}

template <class T>
T atomicMin(T* to, T value) {
  return std::exchange(*to, std::min(*to, value));
}

template <class T>
T atomicMax(T* to, T value) {
  return std::exchange(*to, std::max(*to, value));
}
