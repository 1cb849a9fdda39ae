// CUB's sort, for long lists and wide numbers.

#include <cub/device/device_radix_sort.cuh>

#include "cuda/kernels/sort.hpp"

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
  const int64_t list_bytes = pairs.count * int64_t{sizeof(Number)};
  cudaStream_t native =
      stream.for_library({{pairs.keys.data, list_bytes}, {pairs.positions.data, list_bytes}});
  const auto call = [&](void* space) {
    check(cub::DeviceRadixSort::SortPairs(space, bytes, keys, positions,
                                          static_cast<Number>(pairs.count), 0, key_bits, native));
  };
  cudaGetLastError();  // clears any older error, which CUB would report as its own
  call(nullptr);       // asks for the size
  call(stream.scratch<char>(static_cast<int64_t>(bytes)));
  pairs.keys.data = keys.Current();
  pairs.positions.data = positions.Current();
}

}  // namespace

void Pairs::sort_with_cub(Stream& stream, int key_bits) {
  (keys.wide ? sort_as<uint64_t> : sort_as<uint32_t>)(stream, *this, key_bits);
}

}  // namespace stw::cuda
