// The bytes that a format reads: a file, a caller's buffer or a member of a zip.
#pragma once

#include <functional>

#include "core/error.hpp"
#include "io/widening.hpp"

namespace stw::io {

struct Source {
  int64_t size = 0;
  std::function<void(int64_t offset, int64_t bytes, void* to)> read;
  bool read_only = false;  // whether its tensors are
  // If there is one, the bytes lie in it from `mapping_offset` on.
  Ref<Storage> mapping;
  int64_t mapping_offset = 0;

  std::string text(int64_t offset, int64_t bytes) const;
  // A contiguous tensor, which lies in the mapping if there is one and its alignment allows.
  Tensor tensor(int64_t offset, stw_dtype dtype, const Shape& shape, bool big_endian = false) const;
  // Likewise, of a type that is widened.
  Tensor integers(int64_t offset, Widened type, const Shape& shape, bool big_endian = false) const;
};

// A reader gives the cause alone, and its caller names the file.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(STW_ERROR_FORMAT, "", parts...);
}

// Whether the bytes are at fault, and not the system that holds them.
inline bool is_refusal(const Error& error) {
  return error.status == STW_ERROR_FORMAT || error.status == STW_ERROR_SHAPE;
}

// With \xNN for each byte that is not printable ASCII.
std::string escaped(std::string_view bytes);

}  // namespace stw::io
