#include "ops/packed.hpp"

#include "contract/packed_layout.hpp"

namespace stw::ops {
namespace {

stw_matrix matrix_of(const Tensor& weight) {
  return {weight.data(), 0, weight.strides()[0], weight.strides()[1]};
}

}  // namespace

Tensor pack_weight(Context& context, const Tensor& weight) {
  const int64_t k = weight.shape()[0], n = weight.shape()[1];
  context.pin_sizes();
  Tensor packed = context.allocate(STW_I32, {PackedLayout(weight.dtype(), k, n).words()});
  context.launch(stw_pack_args{weight.dtype(), k, n, matrix_of(weight), packed.data()});
  weight.storage().evict(weight.data(), weight.bytes());
  return packed;
}

Tensor packed_matmul(Context& context, const Tensor& a, const Tensor& b, const Tensor& packed,
                     const Epilogue& epilogue) {
  const int64_t last = a.ndim() - 1, n = b.shape()[1];
  const bool is_float = a.dtype() == STW_F32 || epilogue.a_scale;
  const Tensor rows = contiguous(context, a);
  Tensor out = context.allocate(is_float ? STW_F32 : STW_I32, a.shape().with(last, n));
  context.launch(stw_packed_matmul_args{.a_dtype = a.dtype(),
                                        .b_dtype = b.dtype(),
                                        .m = a.shape().count(0, last),
                                        .n = n,
                                        .k = a.shape()[last],
                                        .a = rows.data(),
                                        .b = matrix_of(b),
                                        .packed = packed.data(),
                                        .a_zero_point = epilogue.a_zero_point.data(),
                                        .b_zero_points = epilogue.b_zero_points.data<int32_t>(),
                                        .a_scale = epilogue.a_scale.data<float>(),
                                        .b_scales = epilogue.b_scales.data<float>(),
                                        .bias = epilogue.bias.data<float>(),
                                        .activation = epilogue.activation,
                                        .out = out.data()});
  return out;
}

}  // namespace stw::ops
