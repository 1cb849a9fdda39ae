#include "core/tensor.hpp"

#include "core/error.hpp"
#include "core/memory.hpp"

stw_tensor::stw_tensor(stw::Ref<stw::Storage> storage, char* data, stw_dtype dtype,
                       const stw::Shape& shape, int64_t size)
    : Handle(kTag), storage(std::move(storage)), data(data), dtype(dtype), size(size) {
  // Axis by axis: copying a whole Shape that was only just written stalls on those writes.
  this->shape.append(shape, 0, shape.ndim());
  strides.append(shape, 0, shape.ndim());
  for (int64_t axis = shape.ndim() - 1, stride = 1; axis >= 0; --axis) {
    stride *= std::max<int64_t>(std::exchange(strides[axis], stride), 1);
  }
}

void stw_tensor::destroy(stw_tensor* tensor) {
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

Ref<stw_tensor> create(Ref<Storage> storage, void* data, stw_dtype dtype, const Shape& shape,
                       int64_t size) {
  void* space = memory::allocate_object(sizeof(stw_tensor), memory::Object::kTensor);
  return Ref<stw_tensor>::adopt(
      new (space) stw_tensor(std::move(storage), static_cast<char*>(data), dtype, shape, size));
}

// Strides that no element depends on keep their packed values, so that no code has to excuse them.
Tensor create_strided(Ref<Storage> storage, void* data, stw_dtype dtype, const Shape& shape,
                      const Strides& strides) {
  Ref<stw_tensor> tensor = create(std::move(storage), data, dtype, shape, checked_count(shape));
  for (int64_t axis = 0; axis < shape.ndim() && tensor->size > 0; ++axis) {
    if (shape[axis] == 1 || tensor->strides[axis] == strides[axis]) continue;
    tensor->strides[axis] = strides[axis];
    tensor->packed = false;
  }
  return Tensor(std::move(tensor));
}

}  // namespace

Tensor Tensor::allocate(Stream* stream, stw_dtype dtype, const Shape& shape) {
  const int64_t size = checked_count(shape);
  const int64_t bytes = size * size_of(dtype);
  if (!stream && bytes <= Storage::kMostInlineBytes) {
    const size_t object_bytes = Storage::kInlineOffset + static_cast<size_t>(bytes);
    const memory::Pair blocks = memory::allocate_pair(sizeof(stw_tensor), object_bytes);
    char* data = static_cast<char*>(blocks.other) + Storage::kInlineOffset;
    return Tensor(Ref<stw_tensor>::adopt(new (blocks.tensor) stw_tensor(
        Storage::create_inline(blocks.other, object_bytes), data, dtype, shape, size)));
  }
  Ref<Storage> storage = Storage::allocate(stream, bytes);
  void* data = storage->data();
  return Tensor(create(std::move(storage), data, dtype, shape, size));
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
  constexpr int64_t kLongestReach = std::min<uint64_t>(uint64_t{1} << 56, SIZE_MAX);
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    const int64_t most = kLongestReach / std::max<int64_t>(shape[axis], 1);
    if (shape[axis] > 1 && (strides[axis] > most || strides[axis] < -most)) {
      fail(STW_ERROR_SHAPE, "strides", "strides ", strides, " reach beyond any memory");
    }
  }
  return create_strided(std::move(storage), data, dtype, shape, strides);
}

Tensor Tensor::with_layout(const Shape& shape, const Strides& strides, int64_t offset) const {
  const bool empty = checked_count(shape) == 0;
  char* first = empty ? object_->data : object_->data + offset * size_of(dtype());
  return create_strided(object_->storage, first, dtype(), shape, strides);
}

Tensor Tensor::detached() const {
  Ref<stw_tensor> alias = create(object_->storage, object_->data, dtype(), shape(), size());
  alias->strides = strides();
  alias->packed = is_packed();
  alias->quantization = quantization();
  return Tensor(std::move(alias));
}

}  // namespace stw
