// Modules through LoadLibrary.

#include "core/system/loader.hpp"

#include <windows.h>

#include "core/paths.hpp"

namespace stw::system {

const char* const kModuleExtension = ".dll";

std::filesystem::path library_path() {
  constexpr DWORD kMaxPathLength = 32768;
  HMODULE library = nullptr;
  if (!GetModuleHandleExW(
          GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
          reinterpret_cast<LPCWSTR>(&library_path), &library)) {
    return {};
  }
  std::wstring path(kMaxPathLength, L'\0');
  path.resize(GetModuleFileNameW(library, path.data(), kMaxPathLength));
  return path;
}

void* load_symbol(const std::filesystem::path& path, const char* symbol) {
  // With these flags, what the module needs is never taken from the working directory.
  HMODULE module =
      LoadLibraryExW(std::filesystem::path(path).make_preferred().c_str(), nullptr,
                     LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (!module) {
    const int64_t code = GetLastError();
    fail(STW_ERROR_BACKEND, "path", "cannot load a backend: ", as_text(path), ": Windows error ",
         code);
  }
  auto* address = reinterpret_cast<void*>(GetProcAddress(module, symbol));
  if (!address) FreeLibrary(module);
  return address;
}

}  // namespace stw::system
