// A program's definitions come before those of its shared libraries, the C library's included.
#include "system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>

// The definition that this program's has hidden.
#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace strewn::tests {
namespace {

std::atomic<Fault*> current{nullptr};
std::atomic<bool> spare_memory_hidden{false};
std::atomic<const char*> control_groups{nullptr};
std::atomic<int64_t> blocks{0};

// Counts a request, and gives its error or 0.
int error_of(Request kind) {
  Fault* fault = current.load();
  if (!fault || fault->kind != kind) return 0;
  const int64_t past_first = fault->requests++ - fault->first;
  if (past_first < 0 || past_first >= fault->count) return 0;
  if (fault->error == Fault::kKill) kill(getpid(), SIGKILL);
  return fault->error;
}

bool refuses(Request kind, size_t* bytes = nullptr) {
  const int error = error_of(kind);
  if (error == Fault::kShort && bytes && *bytes > 1) *bytes = 1;
  if (error > 0) errno = error;
  return error > 0;
}

}  // namespace

void inject(Fault* fault) { current = fault; }
void hide_spare_memory(bool hidden) { spare_memory_hidden = hidden; }
void move_control_groups(const char* root) { control_groups = root; }
int64_t heap_blocks() { return blocks; }

}  // namespace strewn::tests

using namespace strewn::tests;

void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  void* block = refuses(Request::kMemory) ? nullptr : std::malloc(bytes);
  blocks += block != nullptr;
  return block;
}

void* operator new(size_t bytes) {
  if (void* block = operator new(bytes, std::nothrow)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  blocks -= block != nullptr;
  std::free(block);
}

void operator delete(void* block, size_t) noexcept { operator delete(block); }

extern "C" {

void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  void* block = nullptr;
  return refuses(Request::kMemory) || posix_memalign(&block, alignment, bytes) ? nullptr : block;
}

void* mmap64(void* at, size_t bytes, int access, int flags, int file, off64_t offset) noexcept {
  if (refuses(file < 0 ? Request::kMemory : Request::kFile)) return MAP_FAILED;
  return REAL(mmap64)(at, bytes, access, flags, file, offset);
}

long __sysconf(int name) noexcept;

long sysconf(int name) noexcept {
  return name == _SC_PHYS_PAGES && spare_memory_hidden ? 0 : __sysconf(name);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*main)(void*),
                   void* argument) noexcept {
  if (refuses(Request::kThread)) return errno;
  return REAL(pthread_create)(thread, attributes, main, argument);
}

int open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return refuses(Request::kFile) ? -1 : REAL(open64)(path, flags, mode);
}

ssize_t pread64(int file, void* to, size_t bytes, off64_t offset) {
  return refuses(Request::kFile, &bytes) ? -1 : REAL(pread64)(file, to, bytes, offset);
}

ssize_t write(int file, const void* from, size_t bytes) {
  // A sanitizer writes to a pipe of its own to see whether an address can be read.
  if (lseek(file, 0, SEEK_CUR) >= 0 && refuses(Request::kFile, &bytes)) return -1;
  return REAL(write)(file, from, bytes);
}

// No test cuts the power, so none waits for the disk.
int fsync(int /*file*/) { return refuses(Request::kFile) ? -1 : 0; }

// Linux closes the file even when it reports an error.
int close(int file) {
  const bool is_on_disk = lseek(file, 0, SEEK_CUR) >= 0;
  const int result = REAL(close)(file);
  return is_on_disk && refuses(Request::kFile) ? -1 : result;
}

int rename(const char* from, const char* to) noexcept {
  return refuses(Request::kFile) ? -1 : REAL(rename)(from, to);
}

FILE* fopen64(const char* path, const char* mode) {
  const char* root = control_groups;
  const std::string_view name = path;
  if (!root || (name.find("/cgroup") == name.npos && !name.ends_with("/mountinfo")))
    return REAL(fopen64)(path, mode);
  return REAL(fopen64)((root + std::string(path)).c_str(), mode);
}
}
