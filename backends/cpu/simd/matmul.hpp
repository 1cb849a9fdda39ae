// The built-in matrix multiplication.
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

struct Matmul {
  stw_dtype dtype;
  int64_t m, n, k;
  stw_matrix a, b;
  const void* bias;
  bool accumulates;  // what `out` holds stands for the depth before this
  bool relu;
  bool by_dots;  // the rows of `a` and the columns of `b` are adjacent, and one kind is too few to
                 // pack
  void* out;
  int64_t out_stride;
};
void multiply(const Matmul& job);

}  // namespace stw::cpu::simd
