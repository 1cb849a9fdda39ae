// The system's dynamic loader.
#pragma once

#include <filesystem>

namespace stw::system {

extern const char* const kModuleExtension;

// The file that holds this library, as an absolute path; empty if it cannot be told.
std::filesystem::path library_path();

// Loads a module for good and finds a symbol in it, or returns null if it has none of that name.
// Throws an Error with the loader's words.
void* load_symbol(const std::filesystem::path& path, const char* symbol);

}  // namespace stw::system
