// Files, with the system's own words in every error.
#pragma once

#include <filesystem>
#include <string>

#include "core/storage.hpp"

namespace stw::io {

class InputFile {
 public:
  explicit InputFile(const char* path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  int64_t size() const { return size_; }
  void read(int64_t offset, int64_t bytes, void* to) const;
  // The whole file as read-only storage, which outlives this object. The file must not be empty.
  Ref<Storage> map() const;

 private:
  std::string path_;
  int descriptor_;
  int64_t size_ = 0;
};

// Writes beside `path`, and takes its place only in `commit`. Otherwise it leaves nothing behind.
class AtomicFile {
 public:
  // It keeps the permissions of the file that it replaces, or else takes those of `companion`.
  explicit AtomicFile(const char* path, const char* companion = nullptr);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(const void* data, int64_t bytes);
  void commit();

 private:
  std::string path_;              // as the caller gave it
  std::filesystem::path target_;  // where its links lead
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace stw::io
