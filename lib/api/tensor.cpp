#include <strewn/tensor.h>

#include "api/call.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"

namespace api = stw::api;
namespace ops = stw::ops;
using api::is_valid;

namespace {

struct BorrowOptions {
  stw_bool read_only = 0;
};

constexpr uint8_t kAllAxes = UINT8_MAX;
static_assert(STW_MAX_NDIM <= 8);

// Notes for a capture that the caller read these axes' sizes, and returns whether the handle is
// valid. It writes only new bits, so threads that share weights do not contend for the cache line.
bool note_read(const stw_tensor* tensor, uint8_t axes) {
  if (!is_valid(tensor)) return false;
  if ((tensor->axes_read.load(std::memory_order_relaxed) & axes) != axes)
    tensor->axes_read.fetch_or(axes, std::memory_order_relaxed);
  return true;
}

// The C API shows a quantised table's type, shape and data as those of its packed bytes.
const stw_tensor& as_shown(const stw_tensor* tensor) {
  return *api::Borrowed(tensor)->stored().get();
}

}  // namespace

stw_status stw_tensor_create(stw_context* context, stw_dtype dtype, const int64_t* shape,
                             int64_t ndim, const void* values, stw_tensor** out) {
  return api::run(context, "tensor_create", out, [&](api::Arguments read) {
    ops::require_dtype(dtype);
    const stw::Shape dims = read.integers(shape, ndim, "shape");
    if (stw::checked_count(dims) > 0) api::required(values, "values");
    return ops::upload(*context, dtype, dims, values);
  });
}

void stw_borrow_options_init(stw_borrow_options* options, int64_t struct_size) {
  api::init_options(options, struct_size, BorrowOptions{});
}

stw_status stw_tensor_borrow(stw_context* context, stw_dtype dtype, const int64_t* shape,
                             int64_t ndim, const int64_t* strides, const void* values,
                             const stw_borrow_options* options, stw_tensor** out) {
  return api::run(context, "tensor_borrow", out, [&](api::Arguments read) {
    ops::require_dtype(dtype);
    const stw::Shape dims = read.integers(shape, ndim, "shape");
    stw::checked_count(dims);
    void* data = const_cast<void*>(values);
    auto storage =
        stw::Storage::wrap(nullptr, data, read.options<BorrowOptions>(options).read_only != 0);
    storage->mark_borrowed();
    return stw::Tensor::over(
        std::move(storage), data, dtype, dims,
        strides ? read.integers(strides, ndim, "strides") : stw::contiguous_strides(dims));
  });
}

void stw_tensor_retain(stw_tensor* tensor) { api::retain(tensor); }
void stw_tensor_release(stw_tensor* tensor) { api::release(tensor); }

stw_dtype stw_tensor_dtype(const stw_tensor* tensor) {
  return is_valid(tensor) ? as_shown(tensor).dtype : 0;
}
int64_t stw_tensor_size(const stw_tensor* tensor) {
  return note_read(tensor, kAllAxes) ? as_shown(tensor).size : 0;
}

int64_t stw_tensor_ndim(const stw_tensor* tensor) {
  return is_valid(tensor) ? tensor->shape.ndim() : 0;
}

const int64_t* stw_tensor_shape(const stw_tensor* tensor) {
  return note_read(tensor, kAllAxes) ? as_shown(tensor).shape.data() : nullptr;
}

const int64_t* stw_tensor_peek_shape(const stw_tensor* tensor) {
  return is_valid(tensor) ? as_shown(tensor).shape.data() : nullptr;
}

int64_t stw_tensor_extent(const stw_tensor* tensor, int64_t axis) {
  const int64_t ndim = stw_tensor_ndim(tensor);
  if (axis < -ndim || axis >= ndim) return 0;
  if (axis < 0) axis += ndim;
  note_read(tensor, static_cast<uint8_t>(1U << axis));
  return as_shown(tensor).shape[axis];
}

const int64_t* stw_tensor_strides(const stw_tensor* tensor) {
  return note_read(tensor, kAllAxes) ? tensor->strides.data() : nullptr;
}

const char* stw_tensor_device(const stw_tensor* tensor) {
  return is_valid(tensor) ? stw::device_name(tensor->storage->stream()) : nullptr;
}

stw_bool stw_tensor_is_read_only(const stw_tensor* tensor) {
  return is_valid(tensor) && tensor->storage->read_only();
}

int64_t stw_tensor_quantized_bits(const stw_tensor* tensor) {
  return is_valid(tensor) ? tensor->encoded_bits : 0;
}

int64_t stw_tensor_quantized_width(const stw_tensor* tensor) {
  return is_valid(tensor) ? api::Borrowed(tensor)->encoding().width : 0;
}

const void* stw_tensor_data(const stw_tensor* tensor) {
  if (!is_valid(tensor)) return nullptr;
  stw::Storage& storage = *tensor->storage;
  try {
    // A snapshot needs memory of its own before anyone can read it without a lock.
    if (storage.is_deferred() || storage.must_move()) {
      stw::Locker locker;
      stw::Context own;
      own.locker = &locker;
      stw::Access(own).write(api::Borrowed(tensor)).lock();
    }
    storage.pin();
  } catch (const std::exception&) {
    return nullptr;
  }
  return as_shown(tensor).data();
}

stw_status stw_tensor_read(stw_context* context, const stw_tensor* tensor, stw_dtype dtype,
                           void* values, int64_t count) {
  return api::run(context, "tensor_read", [&](api::Arguments read) {
    const auto source = read.outgoing(tensor, "tensor");
    ops::require_dtype(dtype);
    if (count != source->size()) {
      stw::fail(STW_ERROR_SHAPE, "count", "count is ", count, ", and shape ", source->shape(),
                " has ", source->size(), " elements");
    }
    if (count > 0) api::required(values, "values");
    stw::Access access(*context);
    access.read(source).lock();
    const stw::Tensor host = ops::contiguous_on_host(source, dtype);
    if (count > 0) std::memmove(values, host.data(), static_cast<size_t>(host.bytes()));
  });
}
