#include "models/common/array.hpp"

#include <cstring>

#include "ops/operands.hpp"

namespace stw::models {
namespace {

Tensor holding(Tensor view, const Tensor& memory) {
  const auto release = [](void* held) { delete static_cast<Tensor*>(held); };
  view.storage().set_owner({release, new Tensor(memory)});
  return view;
}

}  // namespace

Bytes::Bytes(const Tensor& tensor) : memory_(tensor), size_(tensor.bytes()) {
  const Storage& storage = tensor.storage();
  if (!storage.read_only() || storage.borrowed() || tensor.stream() || !tensor.is_contiguous()) {
    Context host;
    const Tensor values = ops::contiguous_on_host(tensor, tensor.dtype());
    memory_ = ops::converted_copy(host, values, tensor.dtype());
  }
  data_ = memory_.data<char>();
}

bool Bytes::has_room(int64_t bytes) const {
  const bool fits = memory_ && memory_.bytes() >= bytes;
  return fits && memory_.is_sole_handle() && !memory_.storage().read_only();
}

void Bytes::reserve(int64_t bytes) {
  if (has_room(bytes)) return;
  // An eighth to spare makes the cost of growing linear, and wastes little of a large table.
  Tensor larger = Tensor::allocate(nullptr, STW_U8, {size_ == 0 ? bytes : bytes + bytes / 8});
  std::copy_n(data_, size_, larger.data<char>());
  memory_ = std::move(larger);
  data_ = memory_.data<char>();
}

void Bytes::resize(int64_t bytes) noexcept {
  if (bytes > size_) std::fill(data_ + size_, data_ + bytes, 0);
  size_ = bytes;
}

Tensor Bytes::view(stw_dtype dtype, const Shape& shape) const {
  return read_only_view(data_, dtype, shape);
}

// While the snapshot holds `memory_`, `reserve` finds it shared.
Tensor Bytes::snapshot(stw_dtype dtype, const Shape& shape) const {
  return holding(view(dtype, shape), memory_);
}

Tensor read_only_view(const void* values, stw_dtype dtype, const Shape& shape) {
  void* data = const_cast<void*>(values);
  return Tensor::over(Storage::wrap(nullptr, data, true), data, dtype, shape,
                      contiguous_strides(shape));
}

Tensor frozen(const Tensor& owned) {
  return holding(read_only_view(owned.data(), owned.dtype(), owned.shape()), owned);
}

void fail_damaged() { fail(STW_ERROR_FORMAT, "model", "the model's file is damaged"); }

}  // namespace stw::models
