#include "core/system/files.hpp"

#include <fcntl.h>
#include <io.h>
#include <share.h>
#include <sys/stat.h>
#include <windows.h>

namespace stw::system {
namespace {

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

// Passes on a call's result, and turns its error into errno.
template <class Result>
Result with_errno(Result result) {
  if (!result) {
    const auto error = std::system_category().default_error_condition(GetLastError());
    errno = error.category() == std::generic_category() ? error.value() : EIO;
  }
  return result;
}

OVERLAPPED place_at(int64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

}  // namespace

int open_to_read(const std::filesystem::path& path) {
  return _wopen(path.c_str(), _O_RDONLY | _O_BINARY | _O_NOINHERIT);
}

// A new file takes its access rights from its folder.
int create(const std::filesystem::path& path, const std::filesystem::path& /*like*/) {
  return _wopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT,
                _S_IREAD | _S_IWRITE);
}

int create_unnamed() {
  wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
  if (!with_errno(GetTempPathW(MAX_PATH + 1, folder) && GetTempFileNameW(folder, L"stw", 0, path)))
    return -1;
  return _wopen(path, _O_RDWR | _O_BINARY | _O_NOINHERIT | _O_TEMPORARY);
}

int64_t read_at(int descriptor, int64_t offset, size_t bytes, void* to) {
  OVERLAPPED place = place_at(offset);
  DWORD got = 0;
  const bool read = ReadFile(handle_of(descriptor), to, static_cast<DWORD>(bytes), &got, &place);
  return with_errno(read || GetLastError() == ERROR_HANDLE_EOF) ? int64_t{got} : -1;
}

int64_t write_at(int descriptor, int64_t offset, size_t bytes, const void* from) {
  OVERLAPPED place = place_at(offset);
  DWORD put = 0;
  const bool wrote =
      WriteFile(handle_of(descriptor), from, static_cast<DWORD>(bytes), &put, &place);
  return with_errno(wrote) ? int64_t{put} : -1;
}

void* map(int descriptor, size_t bytes) {
  HANDLE section =
      with_errno(CreateFileMappingW(handle_of(descriptor), nullptr, PAGE_READONLY, 0, 0, nullptr));
  if (!section) return nullptr;
  void* data = with_errno(MapViewOfFile(section, FILE_MAP_READ, 0, 0, bytes));
  CloseHandle(section);
  return data;
}

void unmap(void* data, size_t /*bytes*/) { UnmapViewOfFile(data); }

// Unlocking pages that are not locked takes them out of the working set.
void evict(const void* data, size_t bytes) { VirtualUnlock(const_cast<void*>(data), bytes); }

std::vector<std::filesystem::path> list(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
    names.push_back(entry.path().filename());
  return names;
}

// The lock is a file that nobody else may open, and that goes when it is closed. A folder that may
// not be written gives the same error as one that is locked, so the wait is bounded.
int lock_folder(const std::filesystem::path& folder) {
  constexpr int kPauseMilliseconds = 10, kMaxTries = 6000;
  const std::filesystem::path path = folder / ".strewn-lock";
  for (int tries = 1;; ++tries) {
    const int descriptor = _wsopen(path.c_str(), _O_RDWR | _O_CREAT | _O_TEMPORARY | _O_NOINHERIT,
                                   _SH_DENYRW, _S_IREAD | _S_IWRITE);
    if (descriptor >= 0 || errno != EACCES || tries == kMaxTries) return descriptor;
    Sleep(kPauseMilliseconds);
  }
}

void unlock_folder(int descriptor) { _close(descriptor); }

bool flush(int descriptor) { return _commit(descriptor) == 0; }

// This fails while `to` is open or mapped.
bool move_over(const std::filesystem::path& from, const std::filesystem::path& to) {
  return with_errno(
      MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
}

}  // namespace stw::system
