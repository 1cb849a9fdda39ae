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

// How a quantised table's f32 rows of `width` elements are packed into bytes: as codes of 8 or 4
// `bits`, then a scale and a bias. Zero bits means a plain tensor.
struct Encoding {
  int64_t bits = 0;
  int64_t width = 0;

  bool operator==(const Encoding&) const = default;
};

[[noreturn, gnu::cold]] void fail_encoded();

}  // namespace stw

struct stw_tensor : stw::Handle {
  static constexpr auto kTag = stw::HandleTag::kTensor;

  stw_tensor(stw::Ref<stw::Storage> storage, intptr_t start, stw_dtype dtype,
             const stw::Shape& shape, int64_t size);
  static void destroy(stw_tensor* tensor);

  void* data() const {
    if (encoded_bits != 0) stw::fail_encoded();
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
  // A bit for each axis whose size the C API has given out. A capture treats those sizes as
  // constants.
  mutable std::atomic<uint8_t> axes_read{0};
  uint8_t encoded_bits = 0;  // if it is not 0, this object is an EncodedTensor
  stw::Ref<stw::History> history;
};

namespace stw {

// A reference-counted handle, which may be null. A const Tensor's elements can still be written.
//
// A quantised table is an encoded tensor. Its dtype(), shape() and size() are those of the f32
// values that it stands for. Those are not in memory, so data(), view() and with_layout() throw.
// Code that understands the encoding, or only moves whole rows, works on stored():
//
//   Tensor rows = with_encoding(gather(context, table.stored(), selection), table.encoding());
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(Ref<stw_tensor> object) : object_(std::move(object)) {}

  // Contiguous, with undefined elements.
  static Tensor allocate(Stream* stream, stw_dtype dtype, const Shape& shape);
  // A tensor over existing memory, starting at `data`. Checks its alignment and the range of its
  // strides.
  static Tensor over(Ref<Storage> storage, void* data, stw_dtype dtype, const Shape& shape,
                     const Strides& strides);

  explicit operator bool() const { return static_cast<bool>(object_); }
  stw_tensor* get() const { return object_.get(); }
  stw_tensor* leak() { return object_.leak(); }
  bool is_sole_handle() const { return object_->is_unique(); }

  stw_dtype dtype() const { return object_->dtype; }
  const Shape& shape() const { return object_->shape; }
  int64_t ndim() const { return shape().ndim(); }
  int64_t size() const { return object_->size; }

  // Where and how it lies in memory. For an encoded tensor these are the same as for stored().
  const Strides& strides() const { return object_->strides; }
  int64_t bytes() const { return stored().size() * size_of(stored().dtype()); }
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

  bool is_encoded() const { return object_->encoded_bits != 0; }
  Encoding encoding() const { return {object_->encoded_bits, is_encoded() ? shape()[1] : 0}; }
  // The plain u8 [rows, bytes per row] tensor that holds an encoded one. A plain one gives itself.
  const Tensor& stored() const;

  History* history() const { return object_ ? object_->history.get() : nullptr; }
  void set_history(Ref<History> history) const { object_->history = std::move(history); }
  bool requires_grad() const { return history() != nullptr; }

  // New handles on the same storage, with no history. `offset` counts elements.
  Tensor with_layout(const Shape& shape, const Strides& strides, int64_t offset = 0) const;
  Tensor detached() const { return in(object_->storage); }
  // The same layout, with no history, on another version of its storage.
  Tensor in(Ref<Storage> storage) const;

 private:
  Ref<stw_tensor> object_;
};

struct EncodedTensor final : stw_tensor {
  EncodedTensor(Tensor bytes, Encoding encoding, const Shape& logical_shape, int64_t logical_size);

  Tensor stored;
};

inline const Tensor& Tensor::stored() const {
  return is_encoded() ? static_cast<const EncodedTensor&>(*object_).stored : *this;
}

// The inverse of Tensor::stored(): the table that `stored` holds in that encoding, or `stored`
// itself for the plain one. The caller has checked that the rows have the encoding's length.
Tensor with_encoding(Tensor stored, Encoding encoding);

}  // namespace stw
