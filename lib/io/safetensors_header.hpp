// The JSON header of a safetensors file.
#pragma once

#include <map>
#include <string>

#include "core/shape.hpp"

namespace stw::io {

// The limit that the format sets.
constexpr int64_t kMostHeaderBytes = 100'000'000;
constexpr const char* kMetadataName = "__metadata__";

struct TensorEntry {
  stw_dtype dtype = 0;
  Shape shape;
  int64_t begin = 0, end = 0;  // within the data that follows the header
};

struct Header {
  std::map<std::string, TensorEntry> tensors;
  std::map<std::string, std::string> metadata;
};

// Checks that the tensors fill `data_bytes` exactly. An Error gives the cause alone.
Header parse_header(std::string_view json, int64_t data_bytes);
std::string format_header(const Header& header);

bool is_utf8(std::string_view text);
// Refuses text that a header cannot hold.
void require_utf8(const char* text, const char* argument);

}  // namespace stw::io
