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

// Strides that no element depends on keep their contiguous values, so that no code has to excuse
// them.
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
  constexpr int64_t kLongestReach = std::min<uint64_t>(uint64_t{1} << 56, SIZE_MAX);
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    const int64_t most = kLongestReach / std::max<int64_t>(shape[axis], 1);
    if (shape[axis] > 1 && (strides[axis] > most || strides[axis] < -most)) {
      fail(STW_ERROR_SHAPE, "strides", "strides ", strides, " reach beyond any memory");
    }
  }
  const auto start =
      reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(storage->data());
  return create_strided(std::move(storage), static_cast<intptr_t>(start), dtype, shape, strides);
}

Tensor Tensor::with_layout(const Shape& shape, const Strides& strides, int64_t offset) const {
  const bool empty = checked_count(shape) == 0;
  const auto first = static_cast<intptr_t>(start() + (empty ? 0 : offset * size_of(dtype())));
  return create_strided(object_->storage, first, dtype(), shape, strides);
}

Tensor Tensor::in(Ref<Storage> storage) const {
  Ref<stw_tensor> alias = create(std::move(storage), object_->start, dtype(), shape(), size());
  alias->strides = strides();
  alias->contiguous = is_contiguous();
  alias->quantization = quantization();
  return Tensor(std::move(alias));
}

}  // namespace stw
