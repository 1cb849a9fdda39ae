// One tensor as an npy file.
#pragma once

#include "io/archive.hpp"
#include "io/contents.hpp"
#include "io/source.hpp"

namespace stw::io {

constexpr std::string_view kNpySignature = "\x93NUMPY";

// Reads the source once, from front to back.
Tensor read_npy_tensor(const Source& source);
// `name` is for messages.
Contents npy_tensor_contents(const Tensor& tensor, const std::string& name);

Archive read_npy(const Source& source);
Contents npy_contents(const Archive& archive);

}  // namespace stw::io
