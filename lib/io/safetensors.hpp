// Archives as safetensors files.
#pragma once

#include "io/archive.hpp"
#include "io/contents.hpp"
#include "io/source.hpp"

namespace stw::io {

// A tensor of a type that Strewn lacks goes into `Archive::unreadable`, and does not fail the call.
Archive read_safetensors(const Source& source);
Contents safetensors_contents(const Archive& archive);

}  // namespace stw::io
