// Archives to and from files and bytes, in any of the formats.
#pragma once

#include "io/shards.hpp"

namespace stw::io {

// The path's extension chooses the format.
void save(const Archive& archive, const char* path);
Tensor save_bytes(const Archive& archive, stw_archive_format format);

// The file's first bytes choose the format. The index of a sharded checkpoint loads its shards too.
Archive load(const char* path, Part part = {});
Archive load_bytes(const void* bytes, int64_t size);
Archive map(const char* path);
// Likewise of a u8 vector in read-only host memory, which the tensors keep alive.
Archive map_tensor(const Tensor& bytes);

}  // namespace stw::io
