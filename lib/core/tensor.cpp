#include "core/tensor.hpp"

#include "core/error.hpp"
#include "core/memory.hpp"

stw_tensor::stw_tensor(stw::Ref<stw::Storage> storage, intptr_t start, stw_dtype dtype,
                       const stw::Shape& shape, int64_t size)
    : Handle(kTag), storage(std::move(storage)), start(start), dtype(dtype), size(size) {
  // Axis by axis: copying a whole Shape that was only just written stalls on those writes.
  this->shape.append(shape, 0, shape.ndim());
  strides.append(shape, 0, shape.ndim());
  for (int64_t axis = shape.ndim() - 1, stride = 1; axis >= 0; --axis) {
    stride *= std::max<int64_t>(std::exchange(strides[axis], stride), 1);
  }
}

void stw_tensor::destroy(stw_tensor* tensor) {
  if (tensor->encoded_bits != 0) {
    auto* encoded = static_cast<stw::EncodedTensor*>(tensor);
    encoded->~EncodedTensor();
    return stw::memory::release_object(encoded, sizeof(stw::EncodedTensor));
  }
  stw::Storage* storage = tensor->storage.leak();
  tensor->~stw_tensor();
  if (storage->drop()) {
    return stw::memory::release_pair({tensor, storage}, sizeof(stw_tensor),
                                     stw::Storage::dismantle(storage));
  }
  stw::memory::release_object(tensor, sizeof(stw_tensor), stw::memory::Object::kTensor);
}

namespace stw {
namespace {

Ref<stw_tensor> create(Ref<Storage> storage, intptr_t start, stw_dtype dtype, const Shape& shape,
                       int64_t size) {
  void* space = memory::allocate_object(sizeof(stw_tensor), memory::Object::kTensor);
  return Ref<stw_tensor>::adopt(new (space)
                                    stw_tensor(std::move(storage), start, dtype, shape, size));
}

// The strides of axes of size 1, and of empty tensors, keep their contiguous values. So no other
// code needs a special case for them.
Tensor create_strided(Ref<Storage> storage, intptr_t start, stw_dtype dtype, const Shape& shape,
                      const Strides& strides) {
  Ref<stw_tensor> tensor = create(std::move(storage), start, dtype, shape, checked_count(shape));
  for (int64_t axis = 0; axis < shape.ndim() && tensor->size > 0; ++axis) {
    if (shape[axis] == 1 || tensor->strides[axis] == strides[axis]) continue;
    tensor->strides[axis] = strides[axis];
    tensor->contiguous = false;
  }
  return Tensor(std::move(tensor));
}

}  // namespace

void fail_encoded() {
  fail(STW_ERROR_DTYPE, "",
       "a quantised table cannot be used here: dequantize_rows gives its values");
}

EncodedTensor::EncodedTensor(Tensor bytes, Encoding encoding, const Shape& logical_shape,
                             int64_t logical_size)
    : stw_tensor(bytes.get()->storage, bytes.get()->start, STW_F32, logical_shape, logical_size),
      stored(std::move(bytes)) {
  strides = stored.strides();
  contiguous = stored.is_contiguous();
  encoded_bits = static_cast<uint8_t>(encoding.bits);
}

Tensor with_encoding(Tensor stored, Encoding encoding) {
  if (encoding.bits == 0) return stored;
  const Shape shape = {stored.shape()[0], encoding.width};
  const int64_t size = checked_count(shape);
  // Not as a kTensor: the memory counters have already counted the table, as `stored`.
  void* space = memory::allocate_object(sizeof(EncodedTensor));
  return Tensor(
      Ref<stw_tensor>::adopt(new (space) EncodedTensor(std::move(stored), encoding, shape, size)));
}

Tensor Tensor::allocate(Stream* stream, stw_dtype dtype, const Shape& shape) {
  const int64_t size = checked_count(shape);
  const int64_t bytes = size * size_of(dtype);
  if (!stream && bytes <= Storage::kMaxInlineBytes) {
    const size_t object_bytes = Storage::kInlineOffset + static_cast<size_t>(bytes);
    const memory::Pair blocks = memory::allocate_pair(sizeof(stw_tensor), object_bytes);
    return Tensor(Ref<stw_tensor>::adopt(new (blocks.tensor) stw_tensor(
        Storage::create_inline(blocks.other, object_bytes), 0, dtype, shape, size)));
  }
  return Tensor(create(Storage::allocate(stream, bytes), 0, dtype, shape, size));
}

Tensor Tensor::over(Ref<Storage> storage, void* data, stw_dtype dtype, const Shape& shape,
                    const Strides& strides) {
  if (checked_count(shape) == 0) {
    // Kernels take a null pointer for an absent operand, so an empty tensor gets some other
    // address.
    if (!data) data = storage.get();
  } else if (!data) {
    fail(STW_ERROR_ARGUMENT, "values", "values is null, for shape ", shape);
  } else if (reinterpret_cast<uintptr_t>(data) % static_cast<uintptr_t>(size_of(dtype)) != 0) {
    fail(STW_ERROR_ARGUMENT, "values", "values of type ", name_of(dtype), " must be aligned to ",
         size_of(dtype), " bytes");
  }
  constexpr int64_t kMaxSpan = std::min<uint64_t>(uint64_t{1} << 56, SIZE_MAX);
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    const int64_t max_stride = kMaxSpan / std::max<int64_t>(shape[axis], 1);
    if (shape[axis] > 1 && (strides[axis] > max_stride || strides[axis] < -max_stride)) {
      fail(STW_ERROR_SHAPE, "strides", "strides ", strides, " reach beyond any memory");
    }
  }
  const auto start =
      reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(storage->data());
  return create_strided(std::move(storage), static_cast<intptr_t>(start), dtype, shape, strides);
}

Tensor Tensor::with_layout(const Shape& shape, const Strides& strides, int64_t offset) const {
  if (is_encoded()) fail_encoded();
  const bool empty = checked_count(shape) == 0;
  const auto first = static_cast<intptr_t>(start() + (empty ? 0 : offset * size_of(dtype())));
  return create_strided(object_->storage, first, dtype(), shape, strides);
}

Tensor Tensor::in(Ref<Storage> storage) const {
  if (is_encoded()) return with_encoding(stored().in(std::move(storage)), encoding());
  Ref<stw_tensor> alias = create(std::move(storage), object_->start, dtype(), shape(), size());
  alias->strides = strides();
  alias->contiguous = is_contiguous();
  return Tensor(std::move(alias));
}

}  // namespace stw
