// The files of a model's folder, on disk or in an archive, by names such as "onnx/model.onnx".
#pragma once

#include <optional>

#include "io/archive.hpp"
#include "io/file.hpp"
#include "io/json.hpp"

namespace stw::models {

class Folder {
 public:
  // The bytes of each file that was read, and none for each JSON file that was not there.
  using Record = io::Dictionary<Tensor>;

  explicit Folder(std::string path) : path_(std::move(path)) {}
  // Unless it is `complete`, asking for a name that `files` lacks throws STW_ERROR_NOT_FOUND.
  Folder(const io::Archive& files, bool complete) : files_(&files), complete_(complete) {}
  // Of complete files that nobody can write, whose tensors are then used where they lie.
  static Folder of_frozen(const io::Archive& files) {
    Folder folder(files, true);
    folder.is_frozen_ = true;
    return folder;
  }

  bool has(const std::string& name) const;
  // The path on disk, or nothing for an archive.
  std::optional<std::string> path_of(const std::string& name) const;

  // These refuse a file that is not there. Asking for several at once, before any is parsed, saves
  // a caller who downloads them from parsing twice.
  void require(std::initializer_list<std::string> names) const;
  Tensor bytes(const std::string& name);  // u8 on the host, and mapped if it is on disk
  io::Archive tensors(const std::string& name);

  // The contents of a JSON file, which last as long as the folder, or null if it is not there.
  io::Json json(const std::string& name);

  const Record& record() const { return record_; }

 private:
  Record record_;
  std::string path_;
  const io::Archive* files_ = nullptr;
  bool complete_ = true, is_frozen_ = false;
  std::vector<std::unique_ptr<io::JsonDocument>> documents_;
};

// Makes the folder have the recorded files, and gives the path of `last`, which the caller then
// writes. It replaces nothing: a folder whose files differ, or that has only `last`, is refused.
std::string write_beside(const Folder::Record& files, const char* folder, const std::string& last);

}  // namespace stw::models
