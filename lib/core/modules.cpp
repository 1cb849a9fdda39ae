#include "core/modules.hpp"

#include "core/paths.hpp"
#include "core/system/loader.hpp"

namespace stw::modules {
namespace {

namespace fs = std::filesystem;

const fs::path& library_folder() {
  static const auto* const folder = new fs::path(system::library_path().parent_path());
  return *folder;
}

// Resolved at load time, before the host can change its working directory.
[[gnu::constructor]] void resolve_library_folder() {
  try {
    library_folder();
  } catch (const std::exception&) {
    return;  // the first search tries again
  }
}

}  // namespace

std::string find(std::string_view name) {
  const fs::path& folder = library_folder();
  const std::string file = join({"libstrewn-", name, system::kModuleExtension});
  const bool plain = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos;
  std::error_code ignored;
  if (!plain || folder.empty() || !fs::exists(folder / file, ignored)) {
    fail(STW_ERROR_BACKEND, "", "there is no backend \"", name, "\": ", file,
         " is not beside the library, in ", as_text(folder),
         name == "cuda" ? ". It is built where the CUDA Toolkit's nvcc is on the PATH" : "");
  }
  return as_text(folder / file);
}

const stw_backend* load(const char* path) {
  if (!as_path(path).is_absolute()) {
    fail(STW_ERROR_ARGUMENT, "path", "the path of a backend must be absolute, and ", path,
         " is not");
  }
  void* entry = system::load_symbol(as_path(path), STW_BACKEND_ENTRY);
  if (!entry) {
    fail(STW_ERROR_BACKEND, "path", path, " is no Strewn backend: it lacks ", STW_BACKEND_ENTRY);
  }
  return reinterpret_cast<const stw_backend* (*)()>(entry)();
}

}  // namespace stw::modules
