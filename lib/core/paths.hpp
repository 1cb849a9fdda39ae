// Paths are UTF-8 text in the API, and wide characters to Windows.
#pragma once

#include <filesystem>
#include <string>

#include "core/error.hpp"

namespace stw {

inline std::filesystem::path as_path(std::string_view text) {
  try {
    return std::u8string(text.begin(), text.end());
  } catch (const std::filesystem::filesystem_error&) {
    fail(STW_ERROR_ARGUMENT, "path", "a path must be UTF-8 on this system");
  }
}

inline std::string as_text(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

// GCC 12's path::operator/ can crash when memory runs out and the folder ends with a slash.
inline std::string in_folder(std::string_view folder, std::string_view name) {
  return join({folder, folder.empty() || folder.ends_with('/') ? "" : "/", name});
}

}  // namespace stw
