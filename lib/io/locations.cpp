#include "io/locations.hpp"

#include "core/paths.hpp"
#include "io/source.hpp"

namespace stw::io {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::canonical(path, error);
  if (error) fail(STW_ERROR_IO, "path", "cannot read ", as_text(path), ": ", error.message());
  return target;
}

bool leaves_folder(const fs::path& relative) {
  return relative.empty() || relative.has_root_path() || *relative.begin() == "..";
}

}  // namespace

std::string locate(const char* owner, const std::string& location, const char* role) {
  if (location.empty()) refuse(role, " has no location");
  const fs::path relative = as_path(location).lexically_normal();
  if (leaves_folder(relative)) refuse(role, ", \"", location, "\", is outside the model's folder");

  const fs::path home = resolved(as_path(owner)).parent_path();
  fs::path folder = resolved(as_path(owner).parent_path() / ".");
  std::error_code absent;
  if (fs::exists(home / relative, absent)) folder = home;
  const fs::path target = resolved(folder / relative);
  if (leaves_folder(target.lexically_relative(folder)) && target.parent_path() != home)
    refuse(role, ", \"", location, "\", is a link out of the model's folder");
  return as_text(target);
}

}  // namespace stw::io
