// Threads that work on one row together: a part of a warp, a warp, or for wide rows a block.
#pragma once

#include "cuda/kernels/for_each.hpp"

namespace stw::cuda {

// Every lane must make the same calls of `reduce` and `sum`.
struct Team {
  template <class Visit>
  __device__ void share(int64_t count, const Visit& visit) const {
    for (int64_t i = lane; i < count; i += lanes) visit(i);
  }

  // Every lane gets the result. The order is fixed, and `combine` must commute.
  template <class T, class Combine>
  __device__ T reduce(T value, const Combine& combine) const {
    const int in_warp = lanes < kWarp ? lanes : kWarp;
    const unsigned mask = mask_of_team(in_warp);
    for (int distance = in_warp / 2; distance > 0; distance /= 2) {
      value = combine(value, __shfl_xor_sync(mask, value, distance));
    }
    if (lanes <= kWarp) return value;
    __shared__ T of_warps[kBlock / kWarp];
    if (lane % kWarp == 0) of_warps[lane / kWarp] = value;
    __syncthreads();
    value = of_warps[0];
    for (int warp = 1; warp < kBlock / kWarp; ++warp) value = combine(value, of_warps[warp]);
    __syncthreads();  // before the next call writes them again
    return value;
  }

  // The sum of `term(i)` over [0, count).
  template <class Term>
  __device__ auto sum(int64_t count, const Term& term) const {
    using T = decltype(term(count));
    T total = 0;
    share(count, [&](int64_t i) { total += term(i); });
    return reduce(total, [](T a, T b) { return a + b; });
  }

  // The max of `least` and of `term(i)` over [0, count), ignoring NaNs.
  template <class T, class Term>
  __device__ T greatest(int64_t count, T least, const Term& term) const {
    const auto greater = [](T a, T b) { return b > a ? b : a; };
    share(count, [&](int64_t i) { least = greater(least, term(i)); });
    return reduce(least, greater);
  }

  int lane, lanes;
};

template <class Body>
struct EachRow {
  __device__ void operator()(int64_t thread, int64_t threads) const {
    const auto [first, lane] = lanes.split(thread);
    const Team team = {static_cast<int>(lane), static_cast<int>(lanes.value())};
    const int64_t teams = lanes.split(threads).quotient;
    for (int64_t row = first; row < count; row += teams) body(team, row);
  }

  Body body;
  int64_t count;
  Divisor lanes;
};

// Calls `body(team, row)` for each of [0, count), with a team that suits rows of `width` items.
template <class Queue, class Body>
void for_each_row(Queue& queue, int64_t count, int64_t width, const Body& body) {
  constexpr int64_t kWidestForWarp = 1024;
  const auto lanes = static_cast<int64_t>(
      width > kWidestForWarp ? kBlock : std::bit_ceil(std::min<uint64_t>(width, kWarp)));
  launch(queue, count * lanes, EachRow<Body>{body, count, Divisor(lanes)},
         std::max<int64_t>(lanes, kWarp));
}

}  // namespace stw::cuda
