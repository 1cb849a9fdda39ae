// Launches kernels. A kernel is a device lambda, and does nothing while a fault is pending.
//
//   launch(stream, wanted, [=] __device__(int64_t thread, int64_t threads) { ... });
#pragma once

#include <cstring>

#include "contract/portable.h"
#include "cuda/kernels/kernels.hpp"

namespace stw::cuda {

constexpr int kWarp = 32;
constexpr int kBlock = 256;
constexpr size_t kMaxParameterBytes = 32764;

// Calls `visit(i)` for each of [0, kCount), unrolled, which keeps small arrays in registers.
template <int kCount, class Visit>
__device__ __forceinline__ void unrolled(const Visit& visit) {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int i = 0; i < kCount; ++i) visit(i);
}

// The lanes of a warp that make up this thread's team, of a size that divides a warp.
__device__ inline unsigned mask_of_team(int size) {
  return ~0U >> (kWarp - size) << (threadIdx.x % kWarp & ~(size - 1));
}

__device__ inline bool follows_fault(const FaultRecord* record, FaultRecord::Word launch) {
  const FaultRecord::Word finder = record->launch;
  return finder != FaultRecord::kNoFault && finder != launch;
}

// A body that runs all the same, and so must neither trust its inputs nor report after a fault.
template <class Body>
struct DespiteFault : Body {};

template <class Body>
constexpr bool kStopsAtFault = true;
template <class Body>
constexpr bool kStopsAtFault<DespiteFault<Body>> = false;

// A body that is held to 64 registers, so that more of its threads wait for memory at once. Others
// may have 128: left to itself, the compiler would spill a few to stay within 64.
template <class Body>
struct Lean : Body {};

template <class Body>
Lean<Body> lean(const Body& body) {
  return {body};
}

template <class Body>
constexpr int kBlocksAtOnce = 2;
template <class Body>
constexpr int kBlocksAtOnce<Lean<Body>> = 4;

__device__ inline void clear_results(const Prologue& prologue) {
  const int64_t thread = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (const Block& block : prologue.results) {
    const int64_t words = block.bytes / 8;
    for (int64_t i = thread; i < words; i += threads) static_cast<uint64_t*>(block.data)[i] = 0;
    if (8 * words + thread < block.bytes) static_cast<char*>(block.data)[8 * words + thread] = 0;
  }
}

// Whether an earlier launch has found a fault that stops this one.
template <class Body>
__device__ bool is_stopped(const Prologue& prologue) {
  if (!follows_fault(prologue.record, prologue.launch)) return false;
  if (blockIdx.x == 0 && threadIdx.x == 0) prologue.record->launch = FaultRecord::kSealed;
  clear_results(prologue);
  return kStopsAtFault<Body>;
}

template <class Work>
struct Parameter {
  Prologue prologue;
  Work work;
};

template <class Body>
__global__ void __launch_bounds__(kBlock, kBlocksAtOnce<Body>)
    run_threads(const Parameter<Body> __grid_constant__ given) {
  if (is_stopped<Body>(given.prologue)) return;
  given.work(int64_t{blockIdx.x} * blockDim.x + threadIdx.x, int64_t{gridDim.x} * blockDim.x);
}

// Smaller blocks spread a small launch over the whole GPU.
inline int64_t block_size(const Stream& stream, int64_t wanted, int64_t min_block) {
  const int64_t share = wanted / (2 * stream.device().multiprocessors());
  return std::clamp<int64_t>(round_up(share, kWarp), min_block, kBlock);
}

// Limits on a grid, in blocks for each multiprocessor. The usual one is several times what fits at
// once, so that the last wave of blocks is a small part of the time.
constexpr int64_t kOneWave = 4, kManyWaves = 64, kUnlimitedWaves = 1 << 20;

inline int64_t grid_size(const Stream& stream, int64_t wanted, int64_t block,
                         int64_t limit = kManyWaves) {
  return std::min(divide_up(wanted, block), limit * stream.device().multiprocessors());
}

template <class Body, class Work>
void start(Stream& stream, const void* kernel, const Work& work, int64_t blocks, int64_t block) {
  static_assert(sizeof(Parameter<Work>) <= kMaxParameterBytes);
  static_assert(sizeof(Prologue) % alignof(Work) == 0);
  char* parameter =
      stream.add_launch(kernel, static_cast<unsigned>(blocks), static_cast<unsigned>(block),
                        sizeof(Parameter<Work>), kStopsAtFault<Body>);
  std::memcpy(parameter + sizeof(Prologue), &work, sizeof work);
}

// Calls `body(thread, threads)` in about as many threads as are wanted. A grid has a limit, so the
// body must stride over its work.
template <class Body>
void launch(Stream& stream, int64_t wanted, const Body& body, int64_t min_block = kWarp,
            int64_t limit = kManyWaves) {
  if (wanted == 0) return;
  const int64_t block = block_size(stream, wanted, min_block);
  start<Body>(stream, reinterpret_cast<const void*>(run_threads<Body>), body,
              grid_size(stream, wanted, block, limit), block);
  stream.count_launch();
}

// Records a fault, unless this launch finds one of a lower rank. Faults of one rank must be equal.
// A rank has 40 bits, which counts more indices than a GPU holds.
__device__ __noinline__ inline void report(const Faults& faults, int64_t rank, stw_fault fault) {
  using Word = FaultRecord::Word;
  constexpr int kRankShift = 8 * FaultRecord::kBytesPerWord;
  fault.function = faults.function;
  fault.item = faults.item;
  const auto* bytes = reinterpret_cast<const uint8_t*>(&fault);
  for (int word = 0, byte = 0; word < FaultRecord::kWords; ++word) {
    Word value = static_cast<Word>(faults.first_rank + rank) << kRankShift;
    for (int shift = 0; shift < kRankShift && byte < int{sizeof fault}; shift += 8) {
      value |= Word{bytes[byte++]} << shift;
    }
    if (atomicMin(&faults.record->words[word], value) < value) return;
  }
  atomicMin(&faults.record->launch, faults.launch);
  *faults.alarm = 1;
}

}  // namespace stw::cuda
