// A tensor: a type, a shape and strides over shared storage. The core never reads its elements,
// which may be on a device; only kernels do.
#pragma once

#include "contract/dtype.hpp"
#include "core/shape.hpp"
#include "core/storage.hpp"

namespace stw {

// How a tensor was made. Autograd defines it; the core only keeps it alive.
class History : public Counted {
 public:
  static void destroy(History* history) { history->destroy_self(); }

 protected:
  virtual ~History() = default;
  virtual void destroy_self() = 0;
};

// What the bytes of a quantised table stand for. Zero bits: an ordinary tensor.
struct Quantization {
  int64_t bits = 0;
  int64_t width = 0;
};

}  // namespace stw

struct stw_tensor final : stw::Handle {
  static constexpr auto kTag = stw::HandleTag::kTensor;

  stw_tensor(stw::Ref<stw::Storage> storage, intptr_t start, stw_dtype dtype,
             const stw::Shape& shape, int64_t size);
  static void destroy(stw_tensor* tensor);

  void* data() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): memory from elsewhere may start anywhere
    return reinterpret_cast<void*>(reinterpret_cast<intptr_t>(storage->data()) + start);
  }

  stw::Ref<stw::Storage> storage;
  intptr_t start;  // in bytes, from the storage's data
  stw_dtype dtype;
  stw::Shape shape;
  stw::Strides strides;
  int64_t size;
  bool contiguous = true;
  // A bit for each axis whose size the C API has given out. A capture fixes those sizes.
  mutable std::atomic<uint8_t> axes_read{0};
  stw::Quantization quantization;
  stw::Ref<stw::History> history;
};

namespace stw {

// A shared handle, which may be null. Constness is the handle's, not the elements'.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(Ref<stw_tensor> object) : object_(std::move(object)) {}

  // Contiguous, with undefined elements.
  static Tensor allocate(Stream* stream, stw_dtype dtype, const Shape& shape);
  // Over memory from elsewhere, starting at `data`. Checks the layout as far as that can be done.
  static Tensor over(Ref<Storage> storage, void* data, stw_dtype dtype, const Shape& shape,
                     const Strides& strides);

  explicit operator bool() const { return static_cast<bool>(object_); }
  stw_tensor* get() const { return object_.get(); }
  stw_tensor* leak() { return object_.leak(); }
  bool is_sole_handle() const { return object_->is_unique(); }

  stw_dtype dtype() const { return object_->dtype; }
  const Shape& shape() const { return object_->shape; }
  const Strides& strides() const { return object_->strides; }
  int64_t ndim() const { return shape().ndim(); }
  int64_t size() const { return object_->size; }
  int64_t bytes() const { return size() * size_of(dtype()); }
  bool is_contiguous() const { return object_->contiguous; }
  Storage& storage() const { return *object_->storage; }
  int64_t start() const { return object_->start; }
  Stream* stream() const { return storage().stream(); }

  // Null for a null tensor, which is how kernels are told that an operand is absent.
  template <class T = void>
  T* data() const {
    return object_ ? static_cast<T*>(object_->data()) : nullptr;
  }
  stw_view view() const { return {data(), dtype(), strides().data()}; }

  const Quantization& quantization() const { return object_->quantization; }
  void set_quantization(Quantization quantization) const { object_->quantization = quantization; }

  History* history() const { return object_ ? object_->history.get() : nullptr; }
  void set_history(Ref<History> history) const { object_->history = std::move(history); }
  bool requires_grad() const { return history() != nullptr; }

  // New handles on the same storage, with no history. `offset` counts elements.
  Tensor with_layout(const Shape& shape, const Strides& strides, int64_t offset = 0) const;
  Tensor detached() const { return in(object_->storage); }
  // Likewise on another version of its storage.
  Tensor in(Ref<Storage> storage) const;

 private:
  Ref<stw_tensor> object_;
};

}  // namespace stw
