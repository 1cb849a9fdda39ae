// The files that hold a model's external data, which must lie in its folder.
#pragma once

#include <map>
#include <optional>

#include "io/file.hpp"

namespace stw::onnx {

class ExternalFiles {
 public:
  struct File {
    std::string path;  // with no links left in it
    int64_t size = 0;
    int64_t claimed = 0;  // by the tensors so far
    Ref<Storage> mapping;
  };

  // `model` is null for one that was given as bytes, which has no folder.
  explicit ExternalFiles(const char* model) : model_(model) {}

  File& find(const std::string& location);
  // The file stays open until another is asked for, so a save that removes it does no harm.
  const io::InputFile& open(const File& file);

 private:
  const char* model_;
  std::map<std::string, File> files_;  // by path, since many locations can name one file
  std::map<std::string, File*> by_location_;
  std::optional<io::InputFile> open_;
  const File* opened_ = nullptr;
};

}  // namespace stw::onnx
