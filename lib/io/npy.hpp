// One tensor as an npy file.
#pragma once

#include "io/archive.hpp"
#include "io/contents.hpp"
#include "io/source.hpp"

namespace stw::io {

constexpr std::string_view kNpySignature = "\x93NUMPY";

// Adds the tensor under `name`. Reads the source once, from front to back.
void read_npy_tensor(const Source& source, const std::string& name, Archive& archive,
                     Leftovers& leftovers);
Contents npy_tensor_contents(const Archive& archive, const std::string& name);

Archive read_npy(const Source& source);
Contents npy_contents(const Archive& archive);

}  // namespace stw::io
