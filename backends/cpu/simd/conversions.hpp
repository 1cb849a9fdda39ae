// Conversions between f32, 16-bit floats and quantised rows.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

void widen_halves(const void* from, stw_dtype dtype, float* to, int64_t count);
void round_to_halves(const float* from, void* to, stw_dtype dtype, int64_t count);

// Quantises rows of f32.
struct Encoding {
  Table from;
  int64_t width, count, bits;
  Table out;
};
// Returns how many rows came before one that cannot be packed.
int64_t encode(const Encoding& job);

// Row i of `out` gets the values of quantised row rows[i].
struct Decoding {
  Table from;
  int64_t bits, width;
  const int64_t* rows;
  int64_t count;
  Table out;
  int64_t table_bytes;  // which tells how far ahead to prefetch; 0 if it is read in order
  bool out_is_far = false;
  uint64_t limit = UINT64_MAX;
};
// Stops and returns false at a row that, as an unsigned number, is not below the limit.
bool decode(const Decoding& job);

}  // namespace stw::cpu::simd
