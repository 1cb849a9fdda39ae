// Facts about element types, for the core and for backends written in C++.
#pragma once

#include <strewn/base.h>

namespace stw {

constexpr bool is_dtype(stw_dtype dtype) { return dtype >= STW_F32 && dtype <= STW_BOOL; }
constexpr bool is_floating(stw_dtype dtype) { return dtype >= STW_F32 && dtype <= STW_BF16; }
constexpr bool is_half(stw_dtype dtype) { return dtype == STW_F16 || dtype == STW_BF16; }
constexpr bool is_index(stw_dtype dtype) { return dtype >= STW_I32 && dtype <= STW_I64; }

// The constant has one hex digit for each type, from the right: a GPU cannot read a table in host
// memory.
constexpr int64_t size_of(stw_dtype dtype) { return 0x18441122840 >> (4 * dtype) & 15; }

constexpr stw_dtype compute_type(stw_dtype dtype) {
  if (!is_floating(dtype)) return STW_I64;
  return dtype == STW_F64 ? STW_F64 : STW_F32;
}

// The type of a sum or a running sum.
constexpr stw_dtype sum_type(stw_dtype dtype) {
  return is_floating(dtype) ? dtype : stw_dtype{STW_I64};
}

constexpr int64_t quantized_code_bytes(int64_t bits, int64_t width) {
  return bits == 8 ? width : (width + 1) / 2;
}

constexpr int64_t quantized_row_bytes(int64_t bits, int64_t width) {
  return quantized_code_bytes(bits, width) + (bits == 8 ? 8 : 4);
}

}  // namespace stw
