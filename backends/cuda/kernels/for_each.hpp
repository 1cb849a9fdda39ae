// Loops over items, as kernels.
//
//   for_each(stream, count, [=] __device__(int64_t i) { out[i] = 2 * data[i]; });
#pragma once

#include "cuda/kernels/divisor.hpp"
#include "cuda/kernels/launch.hpp"

namespace stw::cuda {

template <bool kLean, class Body>
using LeanIf = std::conditional_t<kLean, Lean<Body>, Body>;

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
template <bool kLean = false, class Queue, class Body>
void for_each(Queue& queue, int64_t count, const Body& body) {
  launch(queue, count, LeanIf<kLean, EachItem<Body>>{EachItem<Body>{body, count}});
}

// Like `for_each`, but no thread strides, so the GPU comes to the items roughly in their order.
template <class Body>
void for_each_in_order(Stream& stream, int64_t count, const Body& body) {
  launch(stream, count, EachItem<Body>{body, count}, kWarp, kUnlimitedWaves);
}

using Count = unsigned long long;

// Of a list that an earlier launch has made, or with no `count`, one that the host knows.
struct Length {
  __device__ int64_t get() const { return count ? static_cast<int64_t>(*count) : most; }

  Count* count;
  int64_t most;
};

template <class Body>
struct EachListed {
  __device__ void operator()(int64_t thread, int64_t threads) const {
    const int64_t count = length.get() * each;
    for (int64_t item = thread; item < count; item += threads) body(item);
  }

  Body body;
  Length length;
  int64_t each;
};

// Like `for_each`, with `each` items for every entry of a list. Threads beyond its end still cost
// their start, so it asks for fewer.
template <bool kLean = false, class Queue, class Body>
void for_each_listed(Queue& queue, const Length& length, int64_t each, const Body& body) {
  const int64_t enough = 2 * kOneWave * kBlock * queue.device().multiprocessors();
  launch(queue, length.count ? std::min(length.most * each, enough) : length.most * each,
         LeanIf<kLean, EachListed<Body>>{EachListed<Body>{body, length, each}});
}

template <class Body>
struct EachBlock {
  __device__ void operator()(int64_t thread, int64_t threads) const {
    for (int64_t block = thread / kBlock; block < count; block += threads / kBlock) {
      body(block);
      __syncthreads();  // before shared memory is used again
    }
  }

  Body body;
  int64_t count;
};

// Has all kBlock threads of a block call `body(item)`, for each of [0, count).
template <bool kLean = false, class Body>
void for_each_block(Stream& stream, int64_t count, const Body& body) {
  launch(stream, count * kBlock, LeanIf<kLean, EachBlock<Body>>{EachBlock<Body>{body, count}},
         kBlock);
}

}  // namespace stw::cuda
