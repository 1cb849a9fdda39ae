// matmul and linear.

#include "ops/destination.hpp"
#include "ops/elementwise.hpp"

namespace stw::ops {
namespace {

// A 2-D or 3-D input of a matmul, with a flag to transpose its last two axes.
struct MatmulInput {
  Tensor tensor;
  bool transposed = false;

  int64_t axis(bool of_columns) const { return tensor.ndim() - (of_columns != transposed ? 1 : 2); }
  int64_t rows() const { return tensor.shape()[axis(false)]; }
  int64_t columns() const { return tensor.shape()[axis(true)]; }

  // Makes a contiguous copy unless the matrix is row-major or column-major.
  stw_matrix as_matrix(Context& context) {
    const int64_t row_stride = tensor.strides()[axis(false)];
    const int64_t column_stride = tensor.strides()[axis(true)];
    const bool by_rows = column_stride == 1 && row_stride >= columns();
    const bool by_columns = row_stride == 1 && column_stride >= rows();
    if ((!by_rows && !by_columns) || tensor.strides()[0] < 0) tensor = contiguous(context, tensor);
    const Strides& strides = tensor.strides();
    return {tensor.data(), tensor.ndim() == 3 ? strides[0] : 0, strides[axis(false)],
            strides[axis(true)]};
  }
};

// `a` and `b` have the same batch size. If gradients are wanted, the activation must not be GELU.
Tensor gemm(Context& context, const MatmulInput& a, const MatmulInput& b, const Tensor& bias = {},
            stw_activation activation = STW_ACTIVATION_NONE, const Tensor& into = {}) {
  const stw_dtype dtype = a.tensor.dtype();
  const Shape batch = a.tensor.shape().part(0, a.tensor.ndim() - 2);
  Tensor out = into ? into : context.allocate(dtype, batch + Shape{a.rows(), b.columns()});
  MatmulInput left = a;
  MatmulInput right = b;
  context.launch(stw_matmul_args{dtype, batch.count(), a.rows(), b.columns(), a.columns(),
                                 left.as_matrix(context), right.as_matrix(context),
                                 contiguous(context, bias).data(), activation, out.data(),
                                 into ? 1 : 0});
  if (!wants_gradient(context, a.tensor, b.tensor, bias)) return out;
  record(
      out, {a.tensor, b.tensor, bias},
      [left = keep(context, b.tensor.requires_grad() ? a.tensor : Tensor()), flip_a = a.transposed,
       right = keep(context, a.tensor.requires_grad() ? b.tensor : Tensor()), flip_b = b.transposed,
       activation,
       out = Saved(activation != STW_ACTIVATION_NONE ? out : Tensor())](Backward& back) {
        Context& context = back.context;
        const Tensor incoming =
            out ? activation_backward(context, activation, back.output(out), back.incoming)
                : back.incoming;
        if (back.wants(0)) {
          back.give(0, flip_a ? gemm(context, {right.get(), flip_b}, {incoming, true})
                              : gemm(context, {incoming}, {right.get(), !flip_b}));
        }
        if (back.wants(1)) {
          back.give(1, flip_b ? gemm(context, {incoming, true}, {left.get(), flip_a})
                              : gemm(context, {left.get(), !flip_a}, {incoming}));
        }
        if (back.wants(2)) back.give(2, sum(context, incoming, {0}));
      });
  return out;
}

Tensor as_rows(Context& context, const Tensor& data) {
  return as_shape(context, data, {data.shape().count(0, data.ndim() - 1), data.shape().back()});
}

Tensor linear_to(Context& context, const Tensor& data, const Tensor& weight, const Tensor& bias,
                 stw_activation activation, const Destination& destination) {
  require_floating(data.dtype(), "data");
  require_type(weight, data.dtype(), "weight");
  require_axes(data, "data");
  require_ndim(weight, 2, "weight");
  const int64_t outputs = weight.shape()[0];
  require_shape(weight, {outputs, data.shape().back()}, "weight");
  require_optional(bias, data.dtype(), {outputs}, "bias");
  require_among(activation, STW_ACTIVATION_NONE, STW_ACTIVATION_GELU, "activation");
  if (activation == STW_ACTIVATION_GELU && wants_gradient(context, data, weight, bias)) {
    // GELU's derivative needs its input, which the fused kernel does not keep.
    const Tensor sums = linear(context, as_compute_type(context, data),
                               as_compute_type(context, weight), as_compute_type(context, bias));
    return as_type(context, gelu(context, sums), data.dtype());
  }
  const Shape shape = data.shape().with(data.ndim() - 1, outputs);
  const Tensor out =
      gemm(context, {as_rows(context, data)}, {weight, true}, bias, activation,
           destination.is_direct() ? destination.open(context, data.dtype(), shape) : Tensor());
  return as_shape(context, out, shape);
}

}  // namespace

Tensor matmul(Context& context, const Tensor& a, const Tensor& b) {
  require_floating(a.dtype(), "a");
  require_type(b, a.dtype(), "b");
  require_axes(a, "a");
  require_axes(b, "b");
  const int64_t k = a.shape().back();
  if (b.shape()[std::max<int64_t>(b.ndim() - 2, 0)] != k) {
    fail(STW_ERROR_SHAPE, "b", "shapes ", a.shape(), " and ", b.shape(), " cannot be multiplied");
  }
  const auto batch_of = [](const Tensor& x) { return x.shape().part(0, x.ndim() - 2); };
  const Shape batch = broadcast(batch_of(a), batch_of(b));
  const int64_t m = a.ndim() > 1 ? a.shape()[a.ndim() - 2] : 1;
  const int64_t n = b.ndim() > 1 ? b.shape().back() : 1;
  Shape shape = batch;
  if (a.ndim() > 1) shape.push_back(m);
  if (b.ndim() > 1) shape.push_back(n);

  if (b.ndim() <= 2) {
    return as_shape(context, gemm(context, {as_rows(context, a)}, {as_shape(context, b, {k, n})}),
                    shape);
  }
  // The gradient of a broadcast input is summed over the batch, so 16-bit types are widened first.
  const stw_dtype dtype = batch_of(a) == batch_of(b) ? a.dtype() : compute_type(a.dtype());
  const auto stacked = [&](const Tensor& x, const Shape& matrix) {
    const Tensor wide = expand(context, as_type(context, x, dtype), batch + matrix);
    return reshape(context, wide, Shape{batch.count()} + matrix);
  };
  const Tensor out = gemm(context, {stacked(a, {m, k})}, {stacked(b, {k, n})});
  return as_type(context, as_shape(context, out, shape), a.dtype());
}

Tensor linear(Context& context, const Tensor& data, const Tensor& weight, const Tensor& bias,
              const LinearOptions& options) {
  return linear_to(context, data, weight, bias, options.activation, {});
}

void linear_into(Context& context, const Tensor& data, const Tensor& weight, const Tensor& bias,
                 const LinearOptions& options, const Tensor& out) {
  const Destination destination(context, out, {data, weight, bias});
  destination.deliver(context,
                      linear_to(context, data, weight, bias, options.activation, destination));
}

}  // namespace stw::ops
