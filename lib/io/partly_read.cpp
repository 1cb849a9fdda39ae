#include "io/partly_read.hpp"

#include <atomic>

#include "core/paths.hpp"

namespace stw::io {
namespace {

// A lock-free list that only grows. A forked child could inherit a lock as held.
struct PartlyRead {
  std::filesystem::path real_path;
  const PartlyRead* next;
};
std::atomic<const PartlyRead*> newest_partly_read;

// Empty if there is no such file.
std::filesystem::path real_path_of(const char* path) {
  std::error_code absent;
  return std::filesystem::canonical(as_path(path), absent);
}

}  // namespace

void note_partly_read(const char* path) {
  if (was_partly_read(path)) return;
  auto* file = new PartlyRead{real_path_of(path), newest_partly_read.load()};
  while (!newest_partly_read.compare_exchange_weak(file->next, file)) {
  }
}

bool was_partly_read(const char* path) {
  const PartlyRead* file = newest_partly_read.load();
  if (!file) return false;
  const std::filesystem::path real_path = real_path_of(path);
  while (file && file->real_path != real_path) file = file->next;
  return file != nullptr;
}

}  // namespace stw::io
