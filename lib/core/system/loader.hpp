// The system's dynamic loader.
#pragma once

#include <filesystem>

namespace stw::system {

extern const char* const kModuleExtension;

// The file that holds this library, as an absolute path; empty if it cannot be told.
std::filesystem::path library_path();

// Loads a module permanently and returns the address of a symbol in it, or null if it has no such
// symbol. If loading fails, throws an Error with the loader's message.
void* load_symbol(const std::filesystem::path& path, const char* symbol);

}  // namespace stw::system
