#include "models/folder.hpp"

#include "core/paths.hpp"
#include "io/file.hpp"
#include "io/formats.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"

namespace stw::models {

bool Folder::has(const std::string& name) const {
  if (!files_) {
    std::error_code unknown;
    return std::filesystem::is_regular_file(as_path(in_folder(path_, name)), unknown);
  }
  const Tensor* file = files_->tensors.find(name);
  if (!file && !complete_) fail(STW_ERROR_NOT_FOUND, name, "files has no ", name);
  return file && file->size() > 0;
}

void Folder::require(std::initializer_list<std::string> names) const {
  for (const std::string& name : names) {
    if (!has(name)) io::refuse("it has no ", name);
  }
}

std::optional<std::string> Folder::path_of(const std::string& name) const {
  if (files_) return std::nullopt;
  return in_folder(path_, name);
}

Tensor Folder::bytes(const std::string& name) {
  require({name});
  const auto path = path_of(name);
  if (!path) ops::require_type(files_->tensor(name).stored(), STW_U8, "files");
  Tensor file = path ? io::map_bytes(path->c_str())
                     : ops::contiguous_on_host(files_->tensor(name).stored(), STW_U8);
  record_.set(name, file);
  return file;
}

io::Archive Folder::tensors(const std::string& name) {
  const Tensor file = bytes(name);
  if (const auto path = path_of(name)) return io::map(path->c_str());
  if (is_frozen_) return io::map_tensor(file);
  return io::load_bytes(file.data(), file.size());
}

io::Json Folder::json(const std::string& name) {
  if (!has(name)) {
    record_.set(name, {});
    return {};
  }
  io::reading(name, "JSON", [&] {
    documents_.push_back(std::make_unique<io::JsonDocument>(io::as_string(bytes(name))));
  });
  return documents_.back()->root();
}

std::string write_beside(const Folder::Record& files, const char* folder, const std::string& last) {
  Folder target(folder);
  const auto path_in_made_folder = [&](const std::string& name) {
    std::string path = in_folder(folder, name);
    std::error_code left_to_the_write;
    std::filesystem::create_directories(as_path(path).parent_path(), left_to_the_write);
    return path;
  };
  if (std::error_code unknown;
      std::filesystem::is_symlink(as_path(in_folder(folder, last)), unknown)) {
    fail(STW_ERROR_ARGUMENT, "folder", "in ", folder, ", ", last,
         " is a link, as in the hub's cache, ",
         "to a file that others may use: save to a new folder");
  }
  for (const auto& [name, file] : files.entries()) {
    const bool differs = target.has(name)
                             ? !file || io::as_string(target.bytes(name)) != io::as_string(file)
                             : file && target.has(last);
    if (differs) {
      fail(STW_ERROR_ARGUMENT, "folder", folder, " holds another model, whose ", name,
           " differs: save to a new folder");
    }
  }
  for (const auto& [name, file] : files.entries()) {
    if (!file || target.has(name)) continue;
    io::AtomicFile written(path_in_made_folder(name).c_str());
    written.write(file.data(), file.size());
    written.commit();
  }
  return path_in_made_folder(last);
}

}  // namespace stw::models
