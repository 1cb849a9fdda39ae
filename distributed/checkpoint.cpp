// New shards are written beside the old ones. Saving the index, which is atomic, then commits them
// all, and only after that are the old ones deleted.
#include "checkpoint.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <random>

#include "contract/services.h"
#include "contract/shards.hpp"
#include "operands.hpp"

namespace stw::mpi {
namespace {

namespace fs = std::filesystem;
using strewn::Archive;

constexpr const char* kStatePrefix = "optimizer.";

// What one rank writes.
class Contents {
 public:
  explicit Contents(Call& call)
      : index(call.context), shard(call.context), call_(call), context_(call.context) {}

  void add(const Archive& archive) {
    for (const std::string& key : archive.metadata_keys())
      index.set_metadata(context_, key, *archive.metadata(key));
    for (const std::string& name : archive.tensor_names()) {
      const auto is_shard_of = [&](const Table& table) {
        return stw_module_is_part(archive.get(), name.c_str(), call_.job.rank_count,
                                  table.shard.get()) != 0;
      };
      add(name, archive.tensor(context_, name), std::ranges::any_of(call_.job.tables, is_shard_of));
    }
  }

  // The state of parameter P of group G is named G.P.NAME. Unless it is a scalar, it has the
  // parameter's rows, and is sharded if the parameter is.
  void add(const stw_optimizer* optimizer) {
    const Archive state(context_);
    context_.check(stw_optimizer_save_state(context_.get(), optimizer, state.get(), ""));
    for (const std::string& name : state.tensor_names()) {
      const Tensor tensor = state.tensor(context_, name);
      std::istringstream numbers(name);
      int64_t group = 0, place = 0;
      const bool by_row = (numbers >> group).ignore() >> place && tensor.ndim() > 0;
      add(kStatePrefix + name, tensor,
          by_row && call_.job.table_of(stw_module_parameter(optimizer, group, place)));
    }
  }

  const Archive index, shard;

 private:
  void add(const std::string& name, const Tensor& tensor, bool is_sharded) {
    call_.expect(name);
    call_.expect(is_sharded);
    call_.expect_layout(tensor, is_sharded ? 1 : 0);
    (is_sharded ? shard : index).set_tensor(context_, name, tensor);
  }

  Call& call_;
  const Context& context_;
};

int64_t new_save_number() {
  std::random_device source;
  return std::uniform_int_distribution<int64_t>()(source);
}

// Resolves links, so that the shards go beside the real file and either name opens the checkpoint.
std::string without_links(fs::path path) {
  constexpr int kMaxLinks = 40;  // as in Linux
  std::error_code absent;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, absent); ++links)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// A shard gets the owner and permissions of the index that it replaces.
void copy_rights(const std::string& path, const std::string& shard) {
  struct stat index {};
  if (stat(path.c_str(), &index) != 0) return;
  const bool kept_group = chown(shard.c_str(), index.st_uid, index.st_gid) == 0 ||
                          chown(shard.c_str(), static_cast<uid_t>(-1), index.st_gid) == 0;
  chmod(shard.c_str(), index.st_mode & (kept_group ? 0777 : 0707 | index.st_mode << 3) & 0777);
}

// Serialises jobs that save to one path, or each would delete the other's new shards. It locks a
// file, since network file systems do not support locks on folders.
class SaveLock {
 public:
  explicit SaveLock(const std::string& path) : path_(shards::folder(path) + "/.lock") {
    for (;;) {
      descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
      if (descriptor_ < 0) return;
      const bool locked = flock(descriptor_, LOCK_EX) == 0;
      if (!locked && errno != EINTR) return;  // the file system has no locks
      // The previous holder may have deleted the file meanwhile. If so, lock the new one.
      struct stat held {};
      struct stat named {};
      if (locked && fstat(descriptor_, &held) == 0 && stat(path_.c_str(), &named) == 0 &&
          held.st_ino == named.st_ino) {
        return;
      }
      close(descriptor_);
    }
  }
  SaveLock(const SaveLock&) = delete;
  SaveLock& operator=(const SaveLock&) = delete;
  ~SaveLock() {
    if (descriptor_ < 0) return;
    unlink(path_.c_str());
    flock(descriptor_, LOCK_UN);
    close(descriptor_);
  }

 private:
  std::string path_;
  int descriptor_ = -1;
};

// Deletes the shards of earlier and interrupted saves. Failures are ignored: they cost only space.
void remove_other_saves(const std::string& path, int64_t save) {
  std::error_code ignored;
  const fs::path folder = shards::folder(path);
  // GCC's directory_iterator ends the process when it runs out of memory.
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  while (const dirent* entry = stream ? readdir(stream.get()) : nullptr) {
    const std::string name = entry->d_name;
    const bool ours =
        name.ends_with(".partial") || (name.ends_with(".safetensors") && std::isdigit(name[0]));
    if (ours && !name.starts_with(std::to_string(save) + "-")) fs::remove(folder / name, ignored);
  }
}

void commit(const Context& context, const Archive& archive, const std::string& path,
            const shards::Index& index) {
  for (int64_t rank = 0; rank < index.count; ++rank) {
    if (!fs::exists(shards::file(path, index, rank))) {
      fail(STW_ERROR_IO, "path", "the shard of rank ", rank, " is not in ", shards::folder(path),
           ": the ranks must share that folder");
    }
  }
  archive.set_tensor(context, shards::kIndexName, strewn::tensor(context, STW_I64, {2}, &index));
  archive.save(context, path);
}

}  // namespace

void save(Call& call, const stw_archive* archive, const stw_optimizer* optimizer,
          const char* given_path) {
  const Context& context = call.context;
  const bool is_first = call.job.rank == 0;
  std::optional<Contents> contents;
  std::optional<SaveLock> lock;
  std::string path, shard_path;
  shards::Index index = {0, call.job.rank_count};
  call.together([&] {
    if (!given_path || !*given_path) fail(STW_ERROR_ARGUMENT, "path", "path is null or empty");
    call.expect(given_path);
    if (stw_archive_tensor_count(archive) == 0)
      fail(STW_ERROR_ARGUMENT, "archive", "archive is null, no archive, or has no tensors");
    if (const char* name = stw_archive_unreadable_name(archive, 0)) {
      fail(STW_ERROR_ARGUMENT, "archive", "the member \"", name,
           "\" could not be read, and this save would lose it; put the tensors in a new archive");
    }
    stw_archive_retain(const_cast<stw_archive*>(archive));
    const Archive given = Archive::adopt(const_cast<stw_archive*>(archive));
    contents.emplace(call).add(given);
    if (optimizer) contents->add(optimizer);
    path = without_links(given_path);
    if (is_first) {
      fs::create_directory(shards::folder(path));
      lock.emplace(path);
    }
    index.save = new_save_number();
  });
  index.save = call.gather({&index.save, 1})[0];

  try {
    call.together([&] {
      shard_path = shards::file(path, index, call.job.rank);
      contents->shard.save(context, shard_path);
      copy_rights(path, shard_path);
    });
  } catch (const Failure&) {
    unlink(shard_path.c_str());
    throw;
  }
  call.together([&] {
    if (!is_first) return;
    try {
      commit(context, contents->index, path, index);
    } catch (...) {
      for (int64_t rank = 0; rank < index.count; ++rank)
        unlink(shards::file(path, index, rank).c_str());
      throw;
    }
    remove_other_saves(path, index.save);
    lock.reset();
  });
}

}  // namespace stw::mpi
