#include <dlpack/dlpack.h>
#include <strewn/dlpack.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "api/call.hpp"
#include "core/overlap.hpp"
#include "ops/operands.hpp"
#include "ops/snapshot.hpp"

// What DLPack added after version 0.6.
#ifndef DLPACK_MAJOR_VERSION
struct DLManagedTensorVersioned {
  struct {
    uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace stw::api {
namespace {

constexpr uint8_t kBoolCode = 6;
constexpr uint64_t kReadOnlyFlag = 1;

// Indexed by `dtype - STW_F32`.
constexpr uint8_t kCodes[] = {kDLFloat, kDLFloat, kDLFloat, kDLBfloat, kDLInt,
                              kDLUInt,  kDLInt,   kDLUInt,  kDLInt,    kBoolCode};

template <class Managed>
constexpr bool kVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

DLDataType to_dlpack(stw_dtype dtype) {
  return {kCodes[dtype - STW_F32], static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

stw_dtype from_dlpack(DLDataType type) {
  for (stw_dtype dtype = STW_F32; dtype <= STW_BOOL; ++dtype) {
    const DLDataType known = to_dlpack(dtype);
    if (type.code == known.code && type.bits == known.bits && type.lanes == 1) return dtype;
  }
  fail(STW_ERROR_DTYPE, "managed", "Strewn has no type for DLPack's code ", type.code, " with ",
       type.bits, " bits and ", type.lanes, " lanes");
}

Stream* stream_for(const Context& context, const DLDevice& device) {
  // Copied as bytes, since a producer may name a device that this header's enum lacks.
  int32_t type = 0;
  std::memcpy(&type, &device.device_type, sizeof type);
  if (type == kDLCPU || type == kDLCUDAHost) return nullptr;
  Stream* stream = context.stream.get();
  if (!stream || stream->backend().dlpack_device_type != type ||
      stream->device() != device.device_id) {
    fail(STW_ERROR_BACKEND, "managed", "the tensor is on DLPack device ", type, ":",
         device.device_id, ", and the context is on ", device_name(stream));
  }
  return stream;
}

// A broadcast view is exported as read-only, since one write would change many of its elements.
bool may_be_written(const Tensor& tensor) {
  return !tensor.storage().read_only() && (tensor.is_contiguous() || !overlaps_itself(tensor));
}

// The legacy form has no read-only flag, and many of its consumers reject negative strides. Such
// tensors are exported as a copy.
Tensor for_legacy_consumer(const Tensor& tensor) {
  const bool reversed =
      std::ranges::any_of(tensor.strides(), [](int64_t step) { return step < 0; });
  if (may_be_written(tensor) && !reversed) return tensor;
  Context its_own;
  its_own.stream = Ref<Stream>::share(tensor.stream());
  return ops::converted_copy(its_own, tensor, tensor.dtype());
}

template <class Managed>
struct Export {
  // Someone else can now write to the memory, so snapshots cannot share it.
  explicit Export(const Tensor& source) : tensor(source.detached()) {
    tensor.storage().add_exports(1);
  }
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export() { tensor.storage().add_exports(-1); }

  Tensor tensor;
  Managed managed{};

  static void release(Managed* self) { delete static_cast<Export*>(self->manager_ctx); }
};

template <class Managed>
Tensor import_tensor(Arguments read, Managed* managed) {
  required(managed, "managed");
  const Tensor* own = managed->deleter == Export<Managed>::release
                          ? &static_cast<Export<Managed>*>(managed->manager_ctx)->tensor
                          : nullptr;
  // The legacy form has no read-only flag, and JAX exports its immutable arrays in it.
  bool read_only = !own;
  if constexpr (kVersioned<Managed>) {
    if (managed->version.major != 1) {
      fail(STW_ERROR_ARGUMENT, "managed", "DLPack version ", managed->version.major, " is not 1");
    }
    read_only = (managed->flags & kReadOnlyFlag) != 0;
  }
  const DLTensor& given = managed->dl_tensor;
  const Shape shape = read.integers(given.shape, given.ndim, "shape");
  checked_count(shape);
  void* data = given.data ? static_cast<char*>(given.data) + given.byte_offset : nullptr;
  // Importing Strewn's own export shares the original storage, so round trips build no chain of
  // owners.
  const bool shared = own && may_be_written(*own) != read_only;
  const Ref<Storage> storage =
      shared ? Ref<Storage>::share(&own->storage())
             : Storage::wrap(stream_for(read.context(), given.device), data, read_only);
  storage->mark_borrowed();
  Tensor tensor = Tensor::over(storage, data, from_dlpack(given.dtype), shape,
                               given.strides ? read.integers(given.strides, given.ndim, "strides")
                                             : contiguous_strides(shape));
  const auto release = [](void* object) {
    auto* owned = static_cast<Managed*>(object);
    if (owned->deleter) owned->deleter(owned);
  };
  shared ? release(managed) : storage->set_owner({release, managed});
  return tensor;
}

// The host waits for the device, unless the consumer has named its stream, or null for none.
template <class Managed>
Managed* export_tensor(Context& context, const Tensor& source, std::optional<void*> consumer) {
  Access access(context);
  access.write(source).lock();
  const Tensor tensor = kVersioned<Managed> ? source : for_legacy_consumer(source);
  if (may_be_written(tensor)) ops::before_change(tensor);
  Stream* stream = tensor.stream();
  if (stream) consumer ? stream->hand_over(*consumer) : stream->synchronize();
  auto* exported = new Export<Managed>(tensor);
  Managed& managed = exported->managed;
  managed.manager_ctx = exported;
  managed.deleter = Export<Managed>::release;
  managed.dl_tensor = {
      .data = tensor.data(),
      .device = {stream ? static_cast<DLDeviceType>(stream->backend().dlpack_device_type) : kDLCPU,
                 stream ? static_cast<int>(stream->device()) : 0},
      .ndim = static_cast<int>(tensor.ndim()),
      .dtype = to_dlpack(tensor.dtype()),
      .shape = const_cast<int64_t*>(exported->tensor.shape().data()),
      .strides = const_cast<int64_t*>(exported->tensor.strides().data())};
  if constexpr (kVersioned<Managed>) {
    managed.version = {1, 0};
    managed.flags = may_be_written(tensor) ? 0 : kReadOnlyFlag;
  }
  tensor.storage().mark_borrowed();
  return &managed;
}

template <class Managed>
stw_status run_export(stw_context* context, const char* function, const stw_tensor* tensor,
                      std::optional<void*> consumer, Managed** out) {
  if (out) *out = nullptr;
  return run(context, function, [&](Arguments read) {
    required(out, "out");
    *out = export_tensor<Managed>(*context, read.outgoing(tensor, "tensor"), consumer);
  });
}

}  // namespace
}  // namespace stw::api

namespace api = stw::api;

stw_status stw_tensor_from_dlpack(stw_context* context, DLManagedTensorVersioned* managed,
                                  stw_tensor** out) {
  return api::run(context, "tensor_from_dlpack", out,
                  [&](api::Arguments read) { return api::import_tensor(read, managed); });
}

stw_status stw_tensor_from_legacy_dlpack(stw_context* context, DLManagedTensor* managed,
                                         stw_tensor** out) {
  return api::run(context, "tensor_from_legacy_dlpack", out,
                  [&](api::Arguments read) { return api::import_tensor(read, managed); });
}

stw_status stw_tensor_to_dlpack(stw_context* context, const stw_tensor* tensor,
                                DLManagedTensorVersioned** out) {
  return api::run_export(context, "tensor_to_dlpack", tensor, {}, out);
}

stw_status stw_tensor_to_legacy_dlpack(stw_context* context, const stw_tensor* tensor,
                                       DLManagedTensor** out) {
  return api::run_export(context, "tensor_to_legacy_dlpack", tensor, {}, out);
}

stw_status stw_tensor_to_dlpack_async(stw_context* context, const stw_tensor* tensor, void* stream,
                                      DLManagedTensorVersioned** out) {
  return api::run_export(context, "tensor_to_dlpack_async", tensor, stream, out);
}

stw_status stw_tensor_to_legacy_dlpack_async(stw_context* context, const stw_tensor* tensor,
                                             void* stream, DLManagedTensor** out) {
  return api::run_export(context, "tensor_to_legacy_dlpack_async", tensor, stream, out);
}
