#include "cuda/toolkit/radix_sort.hpp"

#include <cub/device/device_radix_sort.cuh>

// Tests lower this, to reach the wide numbers without billions of elements.
#ifndef STW_MOST_NARROW_PAIRS
#define STW_MOST_NARROW_PAIRS INT32_MAX
#endif

namespace stw::cuda {
namespace {

template <class Number>
void sort_as(Stream& stream, Pairs& pairs, int key_bits) {
  const auto with_spare = [&](const Numbers& numbers) {
    return cub::DoubleBuffer<Number>(static_cast<Number*>(numbers.data),
                                     stream.scratch<Number>(pairs.count));
  };
  cub::DoubleBuffer<Number> keys = with_spare(pairs.keys);
  cub::DoubleBuffer<Number> positions = with_spare(pairs.positions);
  size_t bytes = 0;
  const auto call = [&](void* space) {
    check(cub::DeviceRadixSort::SortPairs(space, bytes, keys, positions,
                                          static_cast<Number>(pairs.count), 0, key_bits,
                                          stream.native()));
  };
  cudaGetLastError();  // clears any older error, which CUB would report as its own
  call(nullptr);       // asks for the size
  call(stream.scratch<char>(static_cast<int64_t>(bytes)));
  pairs.keys.data = keys.Current();
  pairs.positions.data = positions.Current();
}

}  // namespace

Pairs Pairs::allocate(Stream& stream, int64_t count, int key_bits) {
  const bool wide = key_bits > 32 || count > STW_MOST_NARROW_PAIRS;
  const auto numbers = [&] {
    return Numbers{stream.scratch<uint32_t>(wide ? 2 * count : count), wide};
  };
  return {numbers(), numbers(), count};
}

void Pairs::sort(Stream& stream, int key_bits) {
  if (count < 2 || key_bits == 0) return;
  (keys.wide ? sort_as<uint64_t> : sort_as<uint32_t>)(stream, *this, key_bits);
}

}  // namespace stw::cuda
