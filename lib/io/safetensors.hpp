// Archives as safetensors files. A quantised table is a u8 tensor, with the metadata entry
// "strewn.quantized.NAME" = "BITS WIDTH".
#pragma once

#include "io/archive.hpp"

namespace stw::io {

// Metadata that Strewn itself writes, and does not list.
constexpr std::string_view kReservedPrefix = "strewn.";

void save(const Archive& archive, const char* path);
Tensor save_bytes(const Archive& archive);

Archive load(const char* path);
Archive load_bytes(const void* bytes, int64_t size);
Archive map(const char* path);

}  // namespace stw::io
