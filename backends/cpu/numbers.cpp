#include "cpu/numbers.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/simd/conversions.hpp"

namespace stw::cpu {

void convert(const void* from, stw_dtype from_dtype, void* to, stw_dtype to_dtype, int64_t count) {
  if (from_dtype == to_dtype) {
    std::memcpy(to, from, static_cast<size_t>(count * size_of(to_dtype)));
  } else if (is_half(from_dtype) && to_dtype == STW_F32) {
    simd::widen_halves(from, from_dtype, static_cast<float*>(to), count);
  } else if (from_dtype == STW_F32 && is_half(to_dtype)) {
    simd::round_to_halves(static_cast<const float*>(from), to, to_dtype, count);
  } else {
    with_type(from_dtype, [&]<class From>(From) {
      with_type(to_dtype, [&]<class To>(To) {
        const auto* values = static_cast<const From*>(from);
        std::transform(values, values + count, static_cast<To*>(to), cast<To, From>);
      });
    });
  }
}

void fill_elements(void* to, stw_dtype dtype, int64_t count, double value) {
  if (std::bit_cast<uint64_t>(value) == 0) {
    std::memset(to, 0, static_cast<size_t>(count * size_of(dtype)));
  } else {
    with_type(dtype, [&]<class T>(T) { std::fill_n(static_cast<T*>(to), count, cast<T>(value)); });
  }
}

}  // namespace stw::cpu
