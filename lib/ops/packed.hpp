// Products with a constant weight that has been packed once for the CPU's kernel. Plans use them.
// Nothing here is checked or recorded.
#pragma once

#include "ops/operands.hpp"

namespace stw::ops {

// Packs `weight` [k, n], of f32, u8 or i8. If it lies in a mapped file, its pages are given back.
Tensor pack_weight(Context& context, const Tensor& weight);

// What follows the sums. Tensors are contiguous, and those that may be null are as in
// `stw_packed_matmul_args`.
struct Epilogue {
  Tensor a_zero_point, b_zero_points, a_scale, b_scales, bias;
  stw_activation activation = STW_ACTIVATION_NONE;
};

// `a` [..., k] times `b` [k, n], of which `packed` is the packed form.
Tensor packed_matmul(Context& context, const Tensor& a, const Tensor& b, const Tensor& packed,
                     const Epilogue& epilogue);

}  // namespace stw::ops
