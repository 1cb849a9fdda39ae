// Integer types that files have and tensors lack. They are read as a type that holds their values
// exactly, and are saved as they were.
#pragma once

#include "core/tensor.hpp"

namespace stw::io {

enum class Widened : uint8_t { kNo, kI16, kU16, kU64 };

// The type that holds the values, and a type of the file's element size, which holds the raw bits.
constexpr stw_dtype wide_dtype(Widened type) { return type == Widened::kU64 ? STW_I64 : STW_I32; }
constexpr stw_dtype bits_dtype(Widened type) { return type == Widened::kU64 ? STW_I64 : STW_F16; }

// The values of `bits`, which is contiguous and on the host. Refuses a u64 of 2^63 or more.
Tensor widen(const Tensor& bits, Widened type);
// The reverse, from any device. Null if `values` has another type or a value that does not fit.
Tensor narrow(const Tensor& values, Widened type);

}  // namespace stw::io
