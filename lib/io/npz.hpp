// Archives as npz files: a zip with the member NAME.npy for each tensor. Any metadata is the member
// __metadata__.json, in the form of a safetensors header that lists no tensors.
#pragma once

#include "io/archive.hpp"
#include "io/contents.hpp"
#include "io/source.hpp"

namespace stw::io {

// A member that cannot be read goes into `Archive::unreadable`, and does not fail the call.
Archive read_npz(const Source& source);
Contents npz_contents(const Archive& archive);

}  // namespace stw::io
