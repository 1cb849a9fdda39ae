// Modules through dlopen.

#include <dlfcn.h>

#include "contract/affinity.hpp"
#include "contract/headroom.hpp"
#include "core/error.hpp"
#include "core/system/loader.hpp"

namespace stw::system {

const char* const kModuleExtension = ".so";

std::filesystem::path library_path() {
  Dl_info info;
  if (!dladdr(reinterpret_cast<void*>(&library_path), &info)) return {};
  // A bare name is a program that was found on the PATH, and would resolve in the working
  // directory.
  const std::filesystem::path path = info.dli_fname;
  std::error_code ignored;
  return std::filesystem::canonical(path.has_parent_path() ? path : "/proc/self/exe", ignored);
}

void* load_symbol(const std::filesystem::path& path, const char* symbol) {
  // A module's libraries take up to 64 MB, and their constructors abort if they then get no memory.
  if (!has_room(2 * kLibraryBytes)) {
    fail(STW_ERROR_MEMORY, "path", "too little address space is left to load a backend");
  }
  const AffinityGuard guard;
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!module) fail(STW_ERROR_BACKEND, "path", "cannot load a backend: ", dlerror());
  void* address = dlsym(module, symbol);
  if (!address) dlclose(module);
  return address;
}

}  // namespace stw::system
