// The list of a zip's members.
#pragma once

#include <vector>

#include "io/source.hpp"

namespace stw::io {

// The same limit as for a safetensors header, which is enough for a million members.
constexpr int64_t kMaxDirectoryBytes = 100'000'000;

struct ZipEntry {
  std::string name;  // in any encoding
  uint16_t flags = 0, method = 0;
  uint32_t checksum = 0;
  int64_t size = 0, stored_size = 0;
  // Its bytes in the file, from its header to the next member or the directory. No two ranges
  // overlap.
  int64_t begin = 0, end = 0;
};

struct ZipDirectory {
  // In the file's order. Sizes are not negative, and nothing else about them is checked.
  std::vector<ZipEntry> entries;
  std::string comment;
};

bool starts_like_zip(std::string_view start);

ZipDirectory read_zip_directory(const Source& zip);

}  // namespace stw::io
