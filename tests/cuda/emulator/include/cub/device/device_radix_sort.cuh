// Stands in for CUB's sort, with its calling rules.
#pragma once

#include <cuda_runtime.h>

#include <vector>

namespace cub {

template <class T>
struct DoubleBuffer {
  DoubleBuffer(T* current, T* alternate) : buffers{current, alternate} {}
  T* Current() const { return buffers[selector]; }

  T* buffers[2];
  int selector = 0;
};

struct DeviceRadixSort {
  template <class Key, class Value, class Count>
  static cudaError_t SortPairs(void* space, size_t& bytes, DoubleBuffer<Key>& keys,
                               DoubleBuffer<Value>& values, Count count, int begin_bit, int end_bit,
                               cudaStream_t stream) {
    const size_t needed = 1 + count / 16;
    if (!space) {
      bytes = needed;
      return cudaSuccess;
    }
    constexpr int kBits = 8 * sizeof(Key);
    emulator::require(bytes >= needed, "CUB gets the space that it asked for");
    emulator::require(0 <= begin_bit && begin_bit < end_bit && end_bit <= kBits,
                      "CUB sorts by bits that the key has");
    Key* key_input = keys.Current();
    Value* value_input = values.Current();
    // Either buffer may hold the result.
    keys.selector ^= end_bit % 2;
    values.selector ^= end_bit % 2;
    emulator::queue(stream, [=, key_output = keys.Current(), value_output = values.Current()] {
      std::memset(space, 0xee, needed);
      const auto digits = [&](Key key) {
        return static_cast<Key>(key << (kBits - end_bit)) >> (kBits - end_bit + begin_bit);
      };
      std::vector<std::pair<Key, Value>> pairs(count);
      for (Count i = 0; i < count; ++i) pairs[i] = {key_input[i], value_input[i]};
      emulator::require(count < 2 || std::memcmp(value_input, "\x7b\x7b\x7b\x7b", 4) != 0,
                        "CUB reads no unwritten memory");
      std::stable_sort(pairs.begin(), pairs.end(), [&](const auto& a, const auto& b) {
        return digits(a.first) < digits(b.first);
      });
      for (Count i = 0; i < count; ++i) std::tie(key_output[i], value_output[i]) = pairs[i];
    });
    return cudaSuccess;
  }
};

}  // namespace cub
