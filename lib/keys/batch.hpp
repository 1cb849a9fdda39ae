// Lists of keys in host memory. An integer key is treated as the string of its eight bytes.
#pragma once

#include <strewn/key_map.h>

#include <array>
#include <string>
#include <string_view>

#include "core/tensor.hpp"

namespace stw::keys {

constexpr int64_t kIntegerBytes = sizeof(int64_t);

// A non-owning view of keys stored back to back.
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

// A batch of keys, from the `keys` and `lengths` tensors of the C API, checked and on the host.
class Batch {
 public:
  // `base` is the index base for positions in error messages.
  Batch(stw_key_type type, const Tensor& keys, const Tensor& lengths, int64_t base);

  KeyList list() const { return {bytes_.data<char>(), offsets_.data<int64_t>(), shape_.count()}; }
  const Shape& shape() const { return shape_; }

 private:
  Tensor bytes_, offsets_;
  Shape shape_;
};

// Where each string starts, and where the last ends, as i64 on the host. The lengths must add up to
// `bytes`. The names are those of the arguments.
Tensor offsets_from(const Tensor& lengths, int64_t bytes, int64_t base, const char* name,
                    const char* lengths_name);

// The inverse of Batch: the `keys` and `lengths` tensors for the keys at `positions`, an i64
// tensor, or for all keys if that is null.
std::array<Tensor, 2> to_tensors(const KeyList& list, const Tensor& positions);

// Checks that every row number is in [low, high), and returns `rows - low` as i64 on the host.
Tensor checked_rows(const Tensor& rows, int64_t low, int64_t high, int64_t base);

// Throws "ARGUMENT[POSITION] is PROBLEM". `position` counts from 0, and is shown from `base`.
[[noreturn]] void fail_at(stw_status status, const char* argument, int64_t position, int64_t base,
                          int64_t value, int64_t limit, const std::string& problem);

}  // namespace stw::keys
