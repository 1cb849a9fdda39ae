#include "core/system/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

namespace stw::system {

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
int open_to_read(const std::filesystem::path& path) {
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int create(const std::filesystem::path& path, std::optional<std::filesystem::perms> permissions) {
  const mode_t mode = permissions ? static_cast<mode_t>(*permissions) & 0777 : 0666;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor >= 0 && permissions) fchmod(descriptor, mode);  // past the umask
  return descriptor;
}

int64_t read_at(int descriptor, int64_t offset, size_t bytes, void* to) {
  return pread(descriptor, to, bytes, offset);
}

void* map(int descriptor, size_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
  return data == MAP_FAILED ? nullptr : data;
}

void unmap(void* data, size_t bytes) { munmap(data, bytes); }

// GCC's directory_iterator ends the process when it runs out of memory.
std::vector<std::filesystem::path> list(const std::filesystem::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  std::vector<std::filesystem::path> names;
  while (const dirent* entry = stream ? readdir(stream.get()) : nullptr)
    names.emplace_back(entry->d_name);
  return names;
}

bool flush(int descriptor) { return fsync(descriptor) == 0; }

bool move_over(const std::filesystem::path& from, const std::filesystem::path& to) {
  const std::filesystem::path parent = to.parent_path();  // nothing may throw after the move
  if (std::rename(from.c_str(), to.c_str()) != 0) return false;
  // The file is whole either way, so a folder that cannot be flushed is not reported.
  if (const int folder = open_to_read(parent); folder >= 0) {
    flush(folder);
    close(folder);
  }
  return true;
}

}  // namespace stw::system
