// The parts of an archive's file that its tensors do not represent, kept so that a save can write
// them back.
#pragma once

#include <map>
#include <variant>

#include "io/archive.hpp"
#include "io/safetensors_header.hpp"
#include "io/zip_directory.hpp"

namespace stw::io {

// An unreadable member, as the raw bytes from its file.
struct OpaqueMember {
  std::variant<TensorEntry, ZipEntry> entry;
  Tensor bytes;
};

struct Leftovers {
  std::map<std::string, OpaqueMember> members;
  std::map<std::string, Widened> widened;
};

// A tensor as it is written to a file: a quantised table as its bytes, and a widened tensor in its
// original type if its values still fit.
struct StoredTensor {
  StoredTensor(const Archive& archive, const std::string& name);

  Tensor tensor;
  Widened type = Widened::kNo;
};

// The unreadable members that were not replaced. Fails if a file of `format` cannot keep them all.
std::map<std::string, const OpaqueMember*> opaque_members(const Archive& archive,
                                                          stw_archive_format format);

}  // namespace stw::io
