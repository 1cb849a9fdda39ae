// Dot products of rows.

#include "core/address_space.hpp"
#include "ops/selection.hpp"

namespace stw::ops {
namespace {

Tensor decoded(Context& context, const Tensor& rows) {
  return rows.quantization().bits != 0 ? dequantize_rows(context, rows) : rows;
}

// Of one shape, in f32 or f64. `a` may be quantised.
Tensor dots_of(Context& context, const Tensor& a, const Tensor& b) {
  const int64_t last = a.ndim() - 1;
  Tensor out = context.allocate(b.dtype(), a.shape().part(0, last));
  context.launch(
      stw_row_dots_args{.table = Rows(context, a, 0, last),
                        .bits = a.quantization().bits,
                        .width = b.shape().back(),
                        .indices = {nullptr, STW_I64, out.size(), out.size(), kPositions},
                        .values = Rows(context, b, 0, last),
                        .out = out.data()});
  if (wants_gradient(context, a, b)) {
    record(out, {a, b}, [a = Saved(a), b = Saved(b)](Backward& back) {
      Context& context = back.context;
      const Tensor factors = reshape(context, back.incoming, back.incoming.shape() + Shape{1});
      if (back.wants(0)) back.give(0, multiply(context, b.get(), factors));
      if (back.wants(1)) back.give(1, multiply(context, decoded(context, a.get()), factors));
    });
  }
  return out;
}

Tensor quantized_dots(Context& context, const Tensor& table, const Tensor& b) {
  const Shape rows = {table.shape()[0], table.quantization().width};
  require_type(b, STW_F32, "b");
  require_axes(b, "b");
  require_shape(b, b.shape().with(b.ndim() - 1, rows.back()), "b");
  if (broadcast(rows, b.shape()) != rows) return row_dots(context, decoded(context, table), b);
  return dots_of(context, table, expand(context, b, rows));
}

// The places of the lower triangle in a flat square.
Tensor lower_triangle(Context& context, int64_t side, bool with_diagonal) {
  Vector<int64_t> places;
  places.reserve(checked_size(side * (side + 1) / 2));
  for (int64_t row = 0; row < side; ++row) {
    for (int64_t column = 0; column < row + with_diagonal; ++column) {
      places.push_back(row * side + column);
    }
  }
  return upload(context, STW_I64, {std::ssize(places)}, places.data());
}

}  // namespace

Tensor row_dots(Context& context, const Tensor& a, const Tensor& b) {
  if (a.quantization().bits != 0) return quantized_dots(context, a, b);
  require_floating(a.dtype(), "a");
  require_type(b, a.dtype(), "b");
  require_axes(a, "a");
  require_axes(b, "b");
  require_shape(b, b.shape().with(b.ndim() - 1, a.shape().back()), "b");
  const Shape shape = broadcast(a.shape(), b.shape());
  const auto operand = [&](const Tensor& given) {
    const Tensor wide = as_compute_type(context, given);
    return wide.shape() == shape ? wide : expand(context, wide, shape);
  };
  return as_type(context, dots_of(context, operand(a), operand(b)), a.dtype());
}

Tensor pairwise_dots(Context& context, const Tensor& data, const PairwiseDotsOptions& options) {
  require_floating(data.dtype(), "data");
  const int64_t axis = data.ndim() - 2;
  if (axis < 0) {
    fail(STW_ERROR_SHAPE, "data", "data has shape ", data.shape(),
         ", and must have at least two axes");
  }
  const int64_t side = data.shape()[axis];
  const Tensor rows = as_compute_type(context, data);
  const Tensor all = matmul(context, rows, swap_axes(context, rows, axis, axis + 1));
  const Tensor flat = reshape(context, all, data.shape().part(0, axis) + Shape{side * side});
  const Tensor places = lower_triangle(context, side, options.include_self != 0);
  return as_type(context, gather(context, flat, select_axis(context, flat.shape(), places, axis)),
                 data.dtype());
}

}  // namespace stw::ops
