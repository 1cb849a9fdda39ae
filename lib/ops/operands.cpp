#include "ops/operands.hpp"

#include <cstring>

#include "autograd/node.hpp"
#include "core/error.hpp"
#include "ops/operators.hpp"

namespace stw::ops {
namespace {

// A contiguous copy, but that rows which are all one row stay so.
Tensor copy_for_rows(Context& context, const Tensor& tensor, int64_t first, int64_t last) {
  Shape shape = tensor.shape();
  for (const auto& [begin, end] : {std::pair{int64_t{0}, first}, std::pair{first, last}}) {
    if (merged_stride(tensor, begin, end) != 0) continue;
    for (int64_t axis = begin; axis < end; ++axis) shape[axis] = 1;
  }
  const Tensor copy =
      converted_copy(context, tensor.with_layout(shape, tensor.strides()), tensor.dtype());
  return copy.with_layout(tensor.shape(), broadcast_strides(copy, tensor.shape(), ""));
}

}  // namespace

void copy_elements(Context& context, const Tensor& from, const Tensor& to) {
  context.launch(stw_copy_args{to.ndim(), to.shape().data(), from.view(), to.view()});
}

Tensor converted_copy(Context& context, const Tensor& tensor, stw_dtype dtype) {
  Tensor copy = context.allocate(dtype, tensor.shape());
  copy_elements(context, tensor, copy);
  return copy;
}

void fill_elements(Context& context, const Tensor& tensor, double value) {
  context.launch(stw_fill_args{tensor.ndim(), tensor.shape().data(), value, tensor.view()});
}

Tensor contiguous_on_host(const Tensor& tensor, stw_dtype dtype) {
  if (Tracer* tracer = Tracer::of(tensor))
    return contiguous_on_host(tracer->values_of(tensor), dtype);
  Context its_own;
  its_own.stream = Ref<Stream>::share(tensor.stream());
  const bool ready = tensor.is_contiguous() && tensor.dtype() == dtype;
  Tensor values = ready ? tensor : converted_copy(its_own, tensor, dtype);
  if (!tensor.stream()) return values;
  Tensor host = Tensor::allocate(nullptr, dtype, tensor.shape());
  tensor.stream()->copy(STW_TO_HOST, host.data(), values.data(), host.bytes());
  return host;
}

Tensor upload(Context& context, stw_dtype dtype, const Shape& shape, const void* values) {
  if (context.tracer) return context.tracer->upload(dtype, shape, values);
  Tensor tensor = context.allocate(dtype, shape);
  if (tensor.size() == 0) return tensor;
  if (context.stream) {
    context.stream->copy(STW_TO_DEVICE, tensor.data(), values, tensor.bytes());
  } else {
    std::memcpy(tensor.data(), values, static_cast<size_t>(tensor.bytes()));
  }
  return tensor;
}

int64_t read_integer(const Tensor& tensor) {
  return *contiguous_on_host(tensor, STW_I64).data<int64_t>();
}

bool rarely_true(Context& context, const Tensor& one_bool) {
  if (context.tracer) return context.tracer->rarely_true(one_bool);
  return *contiguous_on_host(one_bool, STW_BOOL).data<uint8_t>() != 0;
}

Tensor without_repeats(const Tensor& tensor) {
  Shape shape = tensor.shape();
  for (int64_t axis = 0; axis < shape.ndim() && tensor.size() > 0; ++axis) {
    if (tensor.strides()[axis] == 0) shape[axis] = 1;
  }
  return tensor.with_layout(shape, tensor.strides());
}

autograd::Saved keep(Context& context, const Tensor& tensor) {
  if (!tensor || !tensor.storage().borrowed()) return tensor;
  const Tensor& stored = tensor.stored();
  const Tensor copy = converted_copy(context, without_repeats(stored), stored.dtype());
  Tensor kept =
      with_encoding(copy.with_layout(stored.shape(), broadcast_strides(copy, stored.shape(), "")),
                    tensor.encoding());
  kept.set_history(Ref<History>::share(tensor.history()));
  return kept;
}

std::optional<int64_t> merged_stride(const Tensor& tensor, int64_t first, int64_t last) {
  int64_t stride = 0;
  int64_t count = 1;
  for (int64_t axis = last - 1; axis >= first && !tensor.is_contiguous(); --axis) {
    if (tensor.shape()[axis] == 1) continue;
    if (count == 1) stride = tensor.strides()[axis];
    if (tensor.strides()[axis] != stride * count) return std::nullopt;
    count *= tensor.shape()[axis];
  }
  return count == 1 ? tensor.shape().count(last, tensor.ndim()) : stride;
}

Strides broadcast_strides(const Tensor& tensor, const Shape& shape, const char* argument) {
  Strides strides = Strides::filled(shape.ndim(), 0);
  const int64_t added = shape.ndim() - tensor.ndim();
  for (int64_t axis = 0; axis < tensor.ndim(); ++axis) {
    const int64_t dim = tensor.shape()[axis];
    if (added < 0 || (dim != 1 && dim != shape[added + axis])) {
      fail(STW_ERROR_SHAPE, argument, argument, " has shape ", tensor.shape(),
           ", which does not broadcast to ", shape);
    }
    if (dim != 1) strides[added + axis] = tensor.strides()[axis];
  }
  return strides;
}

std::optional<StridedRows> strided_rows(const Tensor& tensor, int64_t first, int64_t last) {
  const Shape& shape = tensor.shape();
  if (tensor.is_contiguous()) {
    const int64_t width = shape.count(last, shape.ndim());
    return {{{tensor.data(), tensor.dtype(), shape.count(first, last) * width, width}, 1}};
  }
  const auto outer = merged_stride(tensor, 0, first);
  const auto row = merged_stride(tensor, first, last);
  const auto column = merged_stride(tensor, last, shape.ndim());
  if (!outer || !row || !column) return std::nullopt;
  return {{{tensor.data(), tensor.dtype(), *outer, *row}, *column}};
}

Rows::Rows(Context& context, const Tensor& tensor, int64_t first, int64_t last) {
  auto strided = strided_rows(tensor, first, last);
  if (!strided || strided->column_stride != 1) {
    copy_ = copy_for_rows(context, tensor, first, last);
    strided = strided_rows(copy_, first, last);
  }
  rows_ = strided.value().rows;
}

Tensor Rows::matrix(Context& context, const Tensor& tensor, int64_t last) {
  const Rows rows(context, tensor, 0, last);
  const Shape shape = {tensor.shape().count(0, last), tensor.shape().count(last, tensor.ndim())};
  return (rows.copy_ ? rows.copy_ : tensor).with_layout(shape, {rows.rows_.row_stride, 1});
}

}  // namespace stw::ops
