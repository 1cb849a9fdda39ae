#include "core/system/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace stw::system {
namespace {

// Copies the file's access control list, which is often how a service gets to read it.
void copy_access_list([[maybe_unused]] const char* from, [[maybe_unused]] int to) {
#ifdef __linux__
  constexpr const char* kAttribute = "system.posix_acl_access";
  char list[4096];
  if (const ssize_t bytes = getxattr(from, kAttribute, list, sizeof list); bytes > 0) {
    fsetxattr(to, kAttribute, list, static_cast<size_t>(bytes), 0);
  } else {
    fremovexattr(to, kAttribute);  // drop a list inherited from the folder
  }
#endif
}

// Only root may change a file's owner. If the group cannot be kept either, the new group gets no
// more rights than everyone else.
void copy_rights(const char* from, const struct stat& status, int to) {
  const bool kept_group = fchown(to, status.st_uid, status.st_gid) == 0 ||
                          fchown(to, static_cast<uid_t>(-1), status.st_gid) == 0;
  const mode_t mode = status.st_mode & 0777;
  copy_access_list(from, to);
  fchmod(to, kept_group ? mode : mode & (0707 | mode << 3));
}

}  // namespace

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
int open_to_read(const std::filesystem::path& path) {
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int create(const std::filesystem::path& path, const std::filesystem::path& like) {
  struct stat status {};
  const bool inherits = stat(like.c_str(), &status) == 0;
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, inherits ? 0600 : 0666);
  if (descriptor >= 0 && inherits) copy_rights(like.c_str(), status, descriptor);
  return descriptor;
}

int create_unnamed() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = std::string(folder && *folder ? folder : "/tmp") + "/strewn-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

int64_t read_at(int descriptor, int64_t offset, size_t bytes, void* to) {
  return pread(descriptor, to, bytes, offset);
}

int64_t write_at(int descriptor, int64_t offset, size_t bytes, const void* from) {
  return pwrite(descriptor, from, bytes, offset);
}

void* map(int descriptor, size_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
  return data == MAP_FAILED ? nullptr : data;
}

void unmap(void* data, size_t bytes) { munmap(data, bytes); }

void evict(const void* data, size_t bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % page;
  if (bytes < skipped + page) return;
  madvise(static_cast<char*>(const_cast<void*>(data)) + skipped, (bytes - skipped) / page * page,
          MADV_DONTNEED);
}

// GCC's directory_iterator ends the process when it runs out of memory.
std::vector<std::filesystem::path> list(const std::filesystem::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  std::vector<std::filesystem::path> names;
  while (const dirent* entry = stream ? readdir(stream.get()) : nullptr)
    names.emplace_back(entry->d_name);
  return names;
}

int lock_folder(const std::filesystem::path& folder) {
  const int descriptor = open_to_read(folder);
  while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    close(descriptor);
    return -1;
  }
  return descriptor;
}

// Closing alone would leave the lock with any child that was forked meanwhile.
void unlock_folder(int descriptor) {
  flock(descriptor, LOCK_UN);
  close(descriptor);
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
