/* Kernels for layers whose weights are constant, in f32 or in 8 bits. They run on the host only. A
 * device gets compositions of other kernels. */
#ifndef STREWN_CONTRACT_PACKED_KERNELS_H
#define STREWN_CONTRACT_PACKED_KERNELS_H

#include "dense_kernels.h"

/* Lays out `b` [k, n], of f32, u8 or i8 and with any strides, as packed_layout.hpp describes. */
typedef struct stw_pack_args {
  stw_dtype dtype;
  int64_t k, n;
  stw_matrix b;
  void* out;
} stw_pack_args;

/* out[m, n] = activation(a[m, k] b[k, n] + bias[n]), in f32.
 *
 * `a` and `b` are both f32, or each is u8 or i8. Bytes are multiplied less their zero points, and
 * summed exactly in i32, which wraps. The sums are then multiplied by a_scale * b_scales[n]. With
 * no scales, `out` is the i32 sums themselves. */
typedef struct stw_packed_matmul_args {
  stw_dtype a_dtype, b_dtype;
  int64_t m, n, k;
  const void* a;
  stw_matrix b;
  const void* packed;           /* `b`, from the kernel `pack` */
  const void* a_zero_point;     /* one, of the type of `a`; or null */
  const int32_t* b_zero_points; /* or null */
  const float* a_scale;
  const float* b_scales;
  const float* bias; /* or null */
  stw_activation activation;
  void* out;
} stw_packed_matmul_args;

/* out[i] = round(data[i] / scale) + zero_point, with ties to even, saturated to u8 or i8. A NaN
 * gives 0. If it is `dynamic`, the type is u8, and the kernel first writes the scale and the zero
 * point that spread the range of the data, and 0, over the codes. */
typedef struct stw_quantize_linear_args {
  stw_dtype dtype;
  int64_t count;
  const float* data;
  stw_bool dynamic;
  float* scale;
  void* zero_point;
  void* out;
} stw_quantize_linear_args;

#endif
