// Archives as safetensors files.
#pragma once

#include "io/archive.hpp"
#include "io/contents.hpp"
#include "io/source.hpp"

namespace stw::io {

// Lists the tensors of types that Strewn lacks as unreadable.
Archive read_safetensors(const Source& source);
Contents safetensors_contents(const Archive& archive);

}  // namespace stw::io
