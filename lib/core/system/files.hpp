// The calls on files that differ between systems. Each fails with -1, null or false, and sets
// errno.
#pragma once

#include <filesystem>
#include <vector>

namespace stw::system {

// Both give a descriptor that no child process inherits. `create` fails if the file exists. It
// gives the new file the owner and the access rights of `like`, unless that is empty.
int open_to_read(const std::filesystem::path& path);
int create(const std::filesystem::path& path, const std::filesystem::path& like);
// Likewise, of a temporary file to write and read that is deleted when it is closed.
int create_unnamed();

// Both return how many bytes they moved.
int64_t read_at(int descriptor, int64_t offset, size_t bytes, void* to);
int64_t write_at(int descriptor, int64_t offset, size_t bytes, const void* from);

// A read-only view of the file's start, which outlives the descriptor.
void* map(int descriptor, size_t bytes);
void unmap(void* data, size_t bytes);
// Drops the whole pages among these bytes of such a view, which are read again when they are used.
void evict(const void* data, size_t bytes);

// The names in a folder; none if it cannot be read.
std::vector<std::filesystem::path> list(const std::filesystem::path& folder);

// Waits until no other thread or process holds the folder's lock, and gives a descriptor for it.
int lock_folder(const std::filesystem::path& folder);
void unlock_folder(int descriptor);

// Both return once the change would survive a power cut.
bool flush(int descriptor);
bool move_over(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace stw::system
