// The version of Strewn's own layouts within files: quantised tables, optimizer state, key maps,
// shards and the extras of a graph. docs/files.md says when it rises.
#pragma once

#include "io/source.hpp"

namespace stw::io {

constexpr const char* kFormatKey = "strewn.format";
constexpr const char* kFormatVersion = "1";

// Files that other programs wrote have no version, and need no check.
inline void require_known_format(std::string_view version) {
  if (version == kFormatVersion) return;
  refuse("it has version \"", escaped(version.substr(0, 32)),
         "\" of Strewn's format, and this library reads up to ", kFormatVersion,
         ": upgrade Strewn");
}

}  // namespace stw::io
