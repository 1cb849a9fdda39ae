// An archive's metadata as files hold it. A quantised table is a u8 tensor there, with the entry
// "strewn.quantized.NAME" = "BITS WIDTH".
#pragma once

#include <map>

#include "io/archive.hpp"

namespace stw::io {

// The prefix of the metadata keys that Strewn writes for itself, and hides from users.
constexpr std::string_view kReservedPrefix = "strewn.";

using StoredMetadata = std::map<std::string, std::string>;

// The quantised table that `bytes` holds, as the entry `text` describes it. Refuses an entry that
// does not fit, and names the tensor as `name`.
Tensor quantized_table(const std::string& text, const std::string& name, const Tensor& bytes);

StoredMetadata stored_metadata(const Archive& archive);
// Call it after the archive's tensors are read, since it encodes the quantised ones.
void restore_metadata(const StoredMetadata& stored, Archive& archive);

}  // namespace stw::io
