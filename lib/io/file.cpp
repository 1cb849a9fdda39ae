#include "io/file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "core/address_space.hpp"
#include "core/paths.hpp"
#include "core/system/files.hpp"

namespace stw::io {
namespace {

namespace fs = std::filesystem;

// Some systems read or write no more than this in one call.
constexpr int64_t kMaxAtOnce = 1 << 30;

[[noreturn]] void fail_to(const char* verb, const std::string& path, int code = errno) {
  fail(STW_ERROR_IO, "path", "cannot ", verb, " ", path, ": ",
       std::generic_category().message(code));
}

[[noreturn]] void fail_not_regular(const char* verb, const std::string& path, bool is_folder) {
  if (is_folder) fail_to(verb, path, EISDIR);
  fail(STW_ERROR_IO, "path", "cannot ", verb, " ", path, ": it is not a regular file");
}

// The file that a write to `path` would reach, which need not exist.
fs::path write_target(const std::string& path) {
  std::error_code error;
  const auto check = [&] {
    if (error) fail_to("write", path, error.default_error_condition().value());
  };
  fs::path target = fs::absolute(as_path(path), error);
  check();
  // The system refuses links that form a loop, or that this user may not follow.
  if (fs::status(target, error).type() != fs::file_type::not_found) check();
  constexpr int kMaxLinks = 40;  // as in Linux
  for (int links = 0; links < kMaxLinks && fs::is_symlink(target, error); ++links) {
    target = target.parent_path() / fs::read_symlink(target, error);
    check();
  }
  target = fs::weakly_canonical(target, error);
  check();
  return target;
}

struct Mapping {
  void* data = nullptr;
  size_t bytes = 0;

  ~Mapping() {
    if (data) system::unmap(data, bytes);
  }
};

}  // namespace

InputFile::InputFile(const char* path)
    : path_(path), descriptor_(system::open_to_read(as_path(path))) {
  if (descriptor_ < 0) fail_to("read", path_);
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail_not_regular("read", path_, S_ISDIR(status.st_mode));
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

bool InputFile::is_replaced() const {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
         opened.st_ino != named.st_ino;
}

void InputFile::read(int64_t offset, int64_t bytes, void* to) const {
  for (int64_t done = 0; done < bytes;) {
    const int64_t got = system::read_at(descriptor_, offset + done,
                                        static_cast<size_t>(std::min(bytes - done, kMaxAtOnce)),
                                        static_cast<char*>(to) + done);
    if (got < 0 && errno != EINTR) fail_to("read", path_);
    if (got == 0) fail(STW_ERROR_IO, "path", path_, " was cut short while it was read");
    done += std::max<int64_t>(got, 0);
  }
}

Ref<Storage> InputFile::map() const {
  auto mapping = std::make_unique<Mapping>();
  mapping->bytes = checked_size(size_);
  mapping->data = system::map(descriptor_, mapping->bytes);
  if (!mapping->data) fail_to("map", path_);
  Ref<Storage> storage = Storage::wrap(nullptr, mapping->data, true);
  storage->mark_mapped();
  storage->set_owner({[](void* owned) { delete static_cast<Mapping*>(owned); }, mapping.release()});
  return storage;
}

Tensor map_bytes(const char* path) {
  const InputFile file(path);
  if (file.size() == 0) return Tensor::allocate(nullptr, STW_U8, {0});
  const Ref<Storage> mapping = file.map();
  Tensor bytes = Tensor::over(mapping, mapping->data(), STW_U8, {file.size()}, {1});
  if (as_string(bytes).starts_with("version https://git-lfs"))
    fail(STW_ERROR_FORMAT, "path", path, " only points to the real file: run `git lfs pull`");
  return bytes;
}

AtomicFile::AtomicFile(const char* path, const char* companion) : path_(path) {
  if (path_.empty()) fail_to("write", path_, ENOENT);
  target_ = write_target(path_);
  std::error_code absent;
  const fs::file_status old = fs::status(target_, absent);
  if (fs::exists(old) && !fs::is_regular_file(old))
    fail_not_regular("write", path_, fs::is_directory(old));
  const fs::path like =
      companion && fs::exists(as_path(companion), absent) ? as_path(companion) : target_;

  static std::atomic<int64_t> serial{0};
  while (descriptor_ < 0) {
    temporary_ = target_.parent_path() / join({".strewn-", getpid(), "-", serial++, ".partial"});
    descriptor_ = system::create(temporary_, like);
    if (descriptor_ < 0 && errno != EEXIST) fail_to("write", path_);
  }
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void AtomicFile::write(const void* data, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t put = ::write(descriptor_, static_cast<const char*>(data) + done,
                                static_cast<size_t>(std::min(bytes - done, kMaxAtOnce)));
    if (put < 0 && errno != EINTR) fail_to("write", path_);
    done += std::max<ssize_t>(put, 0);
  }
}

void AtomicFile::finish() {
  if (descriptor_ < 0) return;
  if (!system::flush(descriptor_) || close(std::exchange(descriptor_, -1)) != 0)
    fail_to("write", path_);
}

void AtomicFile::commit() {
  finish();
  if (!system::move_over(temporary_, target_)) fail_to("write", path_);
  temporary_.clear();
}

FolderLock::FolderLock(const fs::path& folder) : descriptor_(system::lock_folder(folder)) {}

FolderLock::~FolderLock() {
  if (is_held()) system::unlock_folder(descriptor_);
}

}  // namespace stw::io
