#include "io/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <memory>

#include "core/error.hpp"

namespace stw::io {
namespace {

// Some systems move no more than this in one call.
constexpr int64_t kMostAtOnce = 1 << 30;

[[noreturn]] void fail_to(const char* verb, const std::string& path, int code = errno) {
  fail(STW_ERROR_IO, "path", "cannot ", verb, " ", path, ": ",
       std::generic_category().message(code));
}

[[noreturn]] void fail_not_regular(const char* verb, const std::string& path, mode_t mode) {
  if (S_ISDIR(mode)) fail_to(verb, path, EISDIR);
  fail(STW_ERROR_IO, "path", "cannot ", verb, " ", path, ": it is not a regular file");
}

struct Mapping {
  void* data = MAP_FAILED;
  size_t bytes = 0;

  ~Mapping() {
    if (data != MAP_FAILED) munmap(data, bytes);
  }
};

}  // namespace

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const char* path)
    : path_(path), descriptor_(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_to("read", path_);
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail_not_regular("read", path_, status.st_mode);
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read(int64_t offset, int64_t bytes, void* to) const {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t got =
        pread(descriptor_, static_cast<char*>(to) + done,
              static_cast<size_t>(std::min(bytes - done, kMostAtOnce)), offset + done);
    if (got < 0 && errno != EINTR) fail_to("read", path_);
    if (got == 0) fail(STW_ERROR_IO, "path", path_, " was cut short while it was read");
    done += std::max<ssize_t>(got, 0);
  }
}

Ref<Storage> InputFile::map() const {
  auto mapping = std::make_unique<Mapping>();
  mapping->bytes = static_cast<size_t>(size_);
  mapping->data = mmap(nullptr, mapping->bytes, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (mapping->data == MAP_FAILED) fail_to("map", path_);
  Ref<Storage> storage = Storage::wrap(nullptr, mapping->data, true);
  storage->set_owner({[](void* owned) { delete static_cast<Mapping*>(owned); }, mapping.release()});
  return storage;
}

AtomicFile::AtomicFile(const char* path, const char* companion) : path_(path) {
  std::error_code error;
  const auto target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error || path_.empty()) fail_to("write", path_, error ? error.value() : ENOENT);
  target_ = target;
  folder_ = target.parent_path();
  struct stat old {};
  const bool exists = stat(target_.c_str(), &old) == 0 || (companion && stat(companion, &old) == 0);
  if (exists && !S_ISREG(old.st_mode)) fail_not_regular("write", path_, old.st_mode);

  static std::atomic<int64_t> serial{0};
  while (descriptor_ < 0) {
    temporary_ = join({folder_, "/.strewn-", getpid(), "-", serial++, ".partial"});
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       exists ? old.st_mode & 0777 : 0666);
    if (descriptor_ < 0 && errno != EEXIST) fail_to("write", path_);
  }
  if (exists) fchmod(descriptor_, old.st_mode & 0777);  // past the umask
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(const void* data, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t put = ::write(descriptor_, static_cast<const char*>(data) + done,
                                static_cast<size_t>(std::min(bytes - done, kMostAtOnce)));
    if (put < 0 && errno != EINTR) fail_to("write", path_);
    done += std::max<ssize_t>(put, 0);
  }
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, -1)) != 0 ||
      rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail_to("write", path_);
  }
  temporary_.clear();
  // Makes the new name last too. The file is whole either way, so a failure here is not reported.
  descriptor_ = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ >= 0) fsync(descriptor_);
}

}  // namespace stw::io
