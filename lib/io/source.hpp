// The bytes that a format reads: a file, a caller's buffer or a member of a zip.
#pragma once

#include <functional>

#include "core/error.hpp"
#include "io/widening.hpp"

namespace stw::io {

struct Source {
  int64_t size = 0;
  std::function<void(int64_t offset, int64_t bytes, void* to)> read;
  bool read_only = false;  // whether the tensors that it gives are read-only
  // If the file is mapped: the mapping, in which the bytes start at `mapping_offset`.
  Ref<Storage> mapping;
  int64_t mapping_offset = 0;

  std::string text(int64_t offset, int64_t bytes) const;
  // A contiguous tensor. It is a view of the mapping if there is one and the data is aligned.
  Tensor tensor(int64_t offset, stw_dtype dtype, const Shape& shape, bool big_endian = false) const;
  // Like `tensor`, for an integer type that Strewn lacks and must widen.
  Tensor integers(int64_t offset, Widened type, const Shape& shape, bool big_endian = false) const;
};

// Throws a format error with only the cause. A caller further up adds the file's name.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(STW_ERROR_FORMAT, "", parts...);
}

// Whether the error is about the file's contents, and not about I/O or memory.
inline bool is_refusal(const Error& error) {
  return error.status == STW_ERROR_FORMAT || error.status == STW_ERROR_SHAPE;
}

// Gives `read()`. A refusal gets the file's name, and what it was read as.
template <class Read>
auto reading(std::string_view name, std::string_view kind, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    fail(STW_ERROR_FORMAT, name == "the bytes" ? "bytes" : "path", "cannot read ", name, " as ",
         kind, ": ", error.message);
  }
}

// With \xNN for each byte that is not printable ASCII.
std::string escaped(std::string_view bytes);

}  // namespace stw::io
