#include "api/call.hpp"

#include "core/address_space.hpp"
#include "ops/checks.hpp"
#include "ops/deferred_cast.hpp"
#include "ops/quantized.hpp"

namespace stw::api {

void fail_handle(const void* handle, const char* argument) {
  fail(STW_ERROR_ARGUMENT, argument, argument,
       handle ? " is a handle of another kind" : " is null");
}

void read_options(const void* options, void* fields, size_t field_bytes) {
  int64_t size = 0;
  constexpr int64_t kHead = sizeof size;
  std::memcpy(&size, options, kHead);
  const int64_t max_size = kHead + static_cast<int64_t>(field_bytes);
  if (size < kHead || size > max_size || size % kHead != 0) {
    fail(STW_ERROR_ARGUMENT, "options", "options has struct_size ", size,
         ", and this version takes ", "multiples of 8 from 8 to ", max_size,
         ": fill it with its _init function");
  }
  std::memcpy(fields, static_cast<const char*>(options) + kHead, static_cast<size_t>(size - kHead));
}

void Arguments::require_device(const stw_tensor& tensor, const char* name) const {
  if (!context_.take_up(tensor.storage->stream())) {
    fail(STW_ERROR_BACKEND, name, name, " is on ", device_name(tensor.storage->stream()),
         ", and the context is on ", device_name(context_.stream.get()), ": transfer it first");
  }
}

Tensor Arguments::decoded(const stw_tensor* handle, const char* name) const {
  const Borrowed table = tensor(handle, name);
  Access access(context_);
  access.read(table).lock();
  return ops::dequantize_rows(context_, table);
}

Borrowed Arguments::deferred_table(const Tensor& table, const Tensor& indices) const {
  Tensor stand_in = ops::materialize_rows(context_, table.stored(), indices);
  if (!stand_in) return Borrowed(table.get());
  return Borrowed(with_encoding(std::move(stand_in), table.encoding()));
}

Vector<Tensor> Arguments::rows_of(std::span<const Tensor> tables,
                                  std::span<const Tensor> indices) const {
  Vector<Tensor> read(tables.size());
  for (size_t i = 0; i < read.size(); ++i) read[i] = rows_of(tables[i], indices[i]);
  return read;
}

Borrowed Arguments::destination(const stw_tensor* handle, const char* name) const {
  ops::require_unquantized(Borrowed(&object(handle, name)), name);
  if (handle->storage->learns()) ++context_.changes;
  return tensor(handle, name);
}

Tensor Arguments::moved_indices(const stw_tensor* handle, const char* name) const {
  ops::require_index_type(handle->dtype, name);
  if (handle->storage->stream()) return tensor(handle, name);
  const Borrowed host(handle);
  Access access(context_);
  access.read(host).lock();
  Tensor moved = ops::transfer(context_, host);
  moved.storage().set_numbering(handle->storage->numbering());
  return moved;
}

Vector<Tensor> Arguments::list(stw_tensor* const* handles, int64_t count, const char* name,
                               Reader reader) const {
  if (count > 0) required(handles, name);
  return optional_list(handles, count, name, reader);
}

Vector<Tensor> Arguments::optional_list(stw_tensor* const* handles, int64_t count, const char* name,
                                        Reader reader) const {
  ops::require_count(count, "count");
  Vector<Tensor> tensors(checked_size(count));
  for (int64_t i = 0; handles && i < count; ++i) tensors[i] = (this->*reader)(handles[i], name);
  return tensors;
}

Shape Arguments::integers(const int64_t* values, int64_t count, const char* name) const {
  if (count < 0 || count > STW_MAX_NDIM) {
    fail(STW_ERROR_SHAPE, name, name, " has ", count, " entries, and a tensor has 0 to ",
         STW_MAX_NDIM, " axes");
  }
  Shape shape;
  for (int64_t i = 0; i < count; ++i) shape.push_back(required(values, name)[i]);
  return shape;
}

std::span<const int64_t> Arguments::integer_list(const int64_t* values, int64_t count,
                                                 const char* name) const {
  ops::require_count(count, "count");
  return {count > 0 ? required(values, name) : values, checked_size(count)};
}

stw_status note_failure(stw_context& context) noexcept {
  Error& noted = context.error;
  try {
    try {
      throw;
    } catch (Error& error) {
      noted = std::move(error);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::length_error&) {  // a container too large for the address space
      throw std::bad_alloc();
    } catch (const std::exception& other) {
      noted = {};
      noted.status = STW_ERROR_INTERNAL;
      noted.message = other.what();
    }
    if (!noted.function) noted.function = context.function;
    noted.message = join({noted.function, ": ", noted.message});
    // Keep the message on one line, whatever the names from files and callers contain.
    std::ranges::replace_if(
        noted.message, [](unsigned char byte) { return byte < ' '; }, ' ');
  } catch (const std::bad_alloc&) {
    noted = {};
    noted.status = STW_ERROR_MEMORY;
    noted.function = context.function;
    noted.message = "out of memory";  // short enough to need no allocation
  }
  return noted.status;
}

}  // namespace stw::api
