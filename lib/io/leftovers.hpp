// What an archive's file held that its tensors do not show, kept so that a save can write it back.
#pragma once

#include <map>
#include <variant>

#include "io/archive.hpp"
#include "io/safetensors_header.hpp"
#include "io/zip_directory.hpp"

namespace stw::io {

// An unreadable member as it lay in its file.
struct OpaqueMember {
  std::variant<TensorEntry, ZipEntry> entry;
  Tensor bytes;
};

struct Leftovers {
  std::map<std::string, OpaqueMember> members;
  std::map<std::string, Widened> widened;
};

// A tensor as it goes into a file: in the type that it was widened from, as long as it fits that.
struct StoredTensor {
  StoredTensor(const Archive& archive, const std::string& name);

  Tensor tensor;
  Widened type = Widened::kNo;
};

// The unreadable members that were not replaced. Fails if a file of `format` cannot keep them all.
std::map<std::string, const OpaqueMember*> opaque_members(const Archive& archive,
                                                          stw_archive_format format);

}  // namespace stw::io
