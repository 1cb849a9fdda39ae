// Launches kernels. A kernel is a device lambda, and does nothing while a fault is pending.
//
//   for_each(stream, count, [=] __device__(int64_t i) { out[i] = 2 * data[i]; });
#pragma once

#include "contract/portable.h"
#include "cuda/kernels/kernels.hpp"

namespace stw::cuda {

constexpr int kWarp = 32;
constexpr int kBlock = 256;
// This allows 128 registers a thread. Left to itself, the compiler spills a few to stay within 64.
constexpr int kMinBlocksAtOnce = 2;
constexpr size_t kMaxParameterBytes = 32764;

// Calls `visit(i)` for each of [0, kCount), unrolled, which keeps small arrays in registers.
template <int kCount, class Visit>
__device__ __forceinline__ void unrolled(const Visit& visit) {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int i = 0; i < kCount; ++i) visit(i);
}

__device__ inline bool follows_fault(const Faults& faults) {
  return faults.record->launch < faults.launch;
}

// A body that runs all the same, and so must neither trust its inputs nor report after a fault.
template <class Body>
struct DespiteFault : Body {};

template <class Body>
constexpr bool kStopsAtFault = true;
template <class Body>
constexpr bool kStopsAtFault<DespiteFault<Body>> = false;

template <class Body>
__global__ void __launch_bounds__(kBlock, kMinBlocksAtOnce)
    run_threads(const Body __grid_constant__ body, const Faults faults) {
  if (kStopsAtFault<Body> && follows_fault(faults)) return;
  body(int64_t{blockIdx.x} * blockDim.x + threadIdx.x, int64_t{gridDim.x} * blockDim.x);
}

// Smaller blocks spread a small launch over the whole GPU.
inline int64_t block_size(const Stream& stream, int64_t wanted, int64_t min_block) {
  const int64_t share = wanted / (2 * stream.device().multiprocessors());
  return std::clamp<int64_t>(round_up(share, kWarp), min_block, kBlock);
}

inline unsigned grid_size(const Stream& stream, int64_t wanted, int64_t block) {
  // Several times what fits at once, so that the last wave of blocks is a small part of the time.
  constexpr int64_t kBlocksPerMultiprocessor = 64;
  return static_cast<unsigned>(std::min(
      divide_up(wanted, block), kBlocksPerMultiprocessor * stream.device().multiprocessors()));
}

template <class Kernel, class Parameter>
void start(const Stream& stream, Kernel* kernel, const Parameter& parameter, unsigned blocks,
           int64_t block) {
  static_assert(sizeof(Parameter) + sizeof(Faults) <= kMaxParameterBytes);
  if (stream.rehearsing()) {
    cudaFuncAttributes attributes;
    return check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)));
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(static_cast<unsigned>(block));
  config.stream = stream.native();
  check(cudaLaunchKernelEx(&config, kernel, parameter, stream.faults()));
}

// Calls `body(thread, threads)` in about as many threads as are wanted. A grid has a limit, so the
// body must stride over its work.
template <class Body>
void launch(Stream& stream, int64_t wanted, const Body& body, int64_t min_block = kWarp) {
  if (wanted == 0) return;
  const int64_t block = block_size(stream, wanted, min_block);
  start(stream, run_threads<Body>, body, grid_size(stream, wanted, block), block);
  stream.count_launch();
}

template <class Body>
struct EachItem {
  __device__ void operator()(int64_t thread, int64_t threads) const {
    for (int64_t item = thread; item < count; item += threads) body(item);
  }

  Body body;
  int64_t count;
};

// Calls `body(item)` for each of [0, count). Neighbouring items go to neighbouring threads. The
// queue is a Stream or a Batch.
template <class Queue, class Body>
void for_each(Queue& queue, int64_t count, const Body& body) {
  launch(queue, count, EachItem<Body>{body, count});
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
}

// Division with remainder by a fixed number. A GPU has no instruction for integer division, so
// powers of two and small dividends take a shortcut.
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
