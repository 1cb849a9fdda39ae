// Keys in host memory. An integer is the string of its eight bytes.
#pragma once

#include <strewn/key_map.h>

#include <array>
#include <string>
#include <string_view>

#include "core/tensor.hpp"

namespace stw::keys {

constexpr int64_t kIntegerBytes = sizeof(int64_t);

// Keys that lie one after another, in memory that someone else holds.
struct KeyList {
  const char* bytes = nullptr;
  const int64_t* offsets = nullptr;  // count + 1 of them, from 0; null for integers
  int64_t count = 0;

  std::string_view operator[](int64_t position) const {
    if (!offsets) return {bytes + position * kIntegerBytes, kIntegerBytes};
    return {bytes + offsets[position],
            static_cast<size_t>(offsets[position + 1] - offsets[position])};
  }
  int64_t byte_count() const { return offsets ? offsets[count] : count * kIntegerBytes; }
};

// The two tensors of the C API, checked.
class Batch {
 public:
  // `base` is that of the positions in a message.
  Batch(stw_key_type type, const Tensor& keys, const Tensor& lengths, int64_t base);

  KeyList list() const { return {bytes_.data<char>(), offsets_.data<int64_t>(), shape_.count()}; }
  const Shape& shape() const { return shape_; }

 private:
  Tensor bytes_, offsets_;
  Shape shape_;
};

// The reverse of that: `keys` and `lengths`, for the keys at `positions`, an i64 tensor, or for
// all if that is null.
std::array<Tensor, 2> to_tensors(const KeyList& list, const Tensor& positions);

// Row numbers from any device as a new i64 tensor on the host, less `low`, where each must lie in
// [low, high).
Tensor checked_rows(const Tensor& rows, int64_t low, int64_t high, int64_t base);

// For the element at `position`, from 0, of `argument`. The message goes on with `problem`.
[[noreturn]] void fail_at(stw_status status, const char* argument, int64_t position, int64_t base,
                          int64_t value, int64_t limit, const std::string& problem);

}  // namespace stw::keys
