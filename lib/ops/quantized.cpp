// Tables of 8 and 4 bits.

#include "ops/quantized.hpp"

#include "ops/pooling.hpp"

namespace stw::ops {
namespace {

void require_bits(int64_t bits) {
  if (bits != 8 && bits != 4) fail(STW_ERROR_ARGUMENT, "bits", "bits is ", bits, ", not 8 or 4");
}

}  // namespace

Tensor quantize_rows(Context& context, const Tensor& table, int64_t bits) {
  require_ndim(table, 2, "table");
  require_floating(table.dtype(), "table");
  require_bits(bits);
  const int64_t rows = table.shape()[0];
  const int64_t width = table.shape()[1];
  Tensor out = context.allocate(STW_U8, {rows, quantized_row_bytes(bits, width)});
  context.launch(
      stw_quantize_args{Rows(context, table, 0, 1), rows, width, bits, Rows(context, out, 0, 1)});
  return with_encoding(std::move(out), {bits, width});
}

Tensor dequantize_rows(Context& context, const Tensor& table) {
  if (!table.is_encoded()) {
    fail(STW_ERROR_DTYPE, "table", "table is plain ", name_of(table.dtype()),
         ", and not quantised");
  }
  const int64_t count = table.shape()[0];
  const Pooling rows = {.table = table, .segments = {{}, {.count = count, .members = count}}};
  return pool(context, {&rows, 1}, {STW_REDUCE_MAX, STW_F32});
}

Tensor decoded(Context& context, const Tensor& tensor) {
  return tensor.is_encoded() ? dequantize_rows(context, tensor) : tensor;
}

void require_unquantized(const Tensor& destination, const char* argument) {
  if (!destination.is_encoded()) return;
  fail(STW_ERROR_DTYPE, argument, argument,
       " is a quantised table, which cannot be changed in place: dequantize_rows gives its values");
}

Tensor take_decoded(Context& context, const Tensor& table, const Tensor& indices, int64_t axis,
                    const GatherOptions& options) {
  if (resolve_axis(axis, table.shape()) != 0 || options.batch_dims != 0)
    return take(context, dequantize_rows(context, table), indices, axis, options);
  const GatherOptions zero_outside = {.mode = options.mode};
  const Tensor& bytes = table.stored();
  const Tensor picked =
      with_encoding(reshape(context, take(context, bytes, indices, 0, zero_outside),
                            {indices.size(), bytes.shape()[1]}),
                    table.encoding());
  Tensor rows =
      reshape(context, dequantize_rows(context, picked), indices.shape() + Shape{table.shape()[1]});
  if (options.mode != STW_INDEX_FILL) return rows;
  const Tensor inside = take(context, constant(context, STW_BOOL, {table.shape()[0], 1}, 1),
                             indices, 0, zero_outside);
  return where(context, inside, rows, scalar(context, STW_F32, options.fill_value));
}

Tensor as_quantized(Context& /*context*/, const Tensor& bytes, int64_t bits, int64_t width) {
  const Tensor& stored = bytes.stored();
  require_type(stored, STW_U8, "bytes");
  require_ndim(stored, 2, "bytes");
  require_bits(bits);
  require_count(width, "width");
  require_shape(stored, {stored.shape()[0], quantized_row_bytes(bits, checked_count({width}))},
                "bytes");
  return with_encoding(stored.detached(), {bits, width});
}

}  // namespace stw::ops
