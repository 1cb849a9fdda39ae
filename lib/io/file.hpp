// Reading and writing files. Errors include the system's message.
#pragma once

#include <filesystem>
#include <string>

#include "core/error.hpp"
#include "core/tensor.hpp"

namespace stw::io {

class InputFile {
 public:
  explicit InputFile(const char* path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  int64_t size() const { return size_; }
  // Whether another file has taken its path since it was opened.
  bool is_replaced() const;
  void read(int64_t offset, int64_t bytes, void* to) const;
  // The whole file as read-only storage, which outlives this object. The file must not be empty.
  Ref<Storage> map() const;

 private:
  std::string path_;
  int descriptor_;
  int64_t size_ = 0;
};

// A whole file, mapped, as a u8 vector. Refuses the stand-in that a clone without Git LFS has.
Tensor map_bytes(const char* path);

inline std::string_view as_string(const Tensor& bytes) {
  return {bytes.data<char>(), static_cast<size_t>(bytes.size())};
}

// Returns `read(file)`, for a file that refers to other files. A concurrent save replaces the file
// and then deletes those, so a read that fails after such a replacement is retried.
template <class Read>
auto read_latest(const char* path, const Read& read) {
  for (;;) {
    const InputFile file(path);
    try {
      return read(file);
    } catch (const Error& error) {
      if (error.status != STW_ERROR_IO || !file.is_replaced()) throw;
    }
  }
}

// Writes a temporary file beside `path`, which `commit` renames over it. Without a commit it leaves
// nothing behind.
class AtomicFile {
 public:
  // It follows links, and takes the owner and permissions of `companion` if that exists, or else
  // keeps those of the file that it replaces.
  explicit AtomicFile(const char* path, const char* companion = nullptr);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  // The file that `path` resolves to, and the temporary file that is written until `commit`.
  const std::filesystem::path& target() const { return target_; }
  const std::filesystem::path& temporary() const { return temporary_; }

  void write(const void* data, int64_t bytes);
  // Flushes to disk and closes. `commit` calls it if need be.
  void finish();
  void commit();

 private:
  std::string path_;  // as the caller gave it
  std::filesystem::path target_, temporary_;
  int descriptor_ = -1;
};

// Serialises saves that change several files in one folder, across threads and processes.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  // False where the file system has no locks.
  bool is_held() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

}  // namespace stw::io
