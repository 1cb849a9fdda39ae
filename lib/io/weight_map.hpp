// The index of a Hugging Face checkpoint, model.safetensors.index.json. Its "weight_map" gives the
// safetensors file that holds each tensor.
#pragma once

#include "io/archive.hpp"
#include "io/source.hpp"

namespace stw::io {

constexpr std::string_view kWeightMapSuffix = ".index.json";

bool starts_like_json(const Source& source);

// The tensors that the index at `path` lists, with the metadata of their files.
Archive read_weight_map(const Source& index, const char* path,
                        const std::function<Archive(const char* path)>& open);

}  // namespace stw::io
