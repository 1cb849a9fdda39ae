// New shards are written beside the old ones. The atomic save of the index then commits them all,
// and only after that do the old ones go.
#include "checkpoint.hpp"

#include <dirent.h>

#include <algorithm>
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
      const Tensor tensor = archive.tensor(context_, name);
      add(name, tensor, std::ranges::any_of(call_.job.tables, [&](const Table& table) {
            return table.shard.data() == tensor.data() && table.shard.shape() == tensor.shape();
          }));
    }
  }

  // The state of parameter P of group G is named G.P.NAME, and is by row unless it is one number.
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

// Also what an interrupted save left behind. A file that stays costs only space.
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

}  // namespace

void save(Call& call, const stw_archive* archive, const stw_optimizer* optimizer,
          const char* path) {
  const Context& context = call.context;
  const bool is_first = call.job.rank == 0;
  std::optional<Contents> contents;
  shards::Index index = {0, call.job.rank_count};
  call.together([&] {
    if (!path || !*path) fail(STW_ERROR_ARGUMENT, "path", "path is null or empty");
    call.expect(path);
    if (stw_archive_tensor_count(archive) == 0)
      fail(STW_ERROR_ARGUMENT, "archive", "archive is null, no archive, or has no tensors");
    stw_archive_retain(const_cast<stw_archive*>(archive));
    const Archive given = Archive::adopt(const_cast<stw_archive*>(archive));
    contents.emplace(call).add(given);
    if (optimizer) contents->add(optimizer);
    if (is_first) fs::create_directory(shards::folder(path));
    index.save = new_save_number();
  });
  index.save = call.gather({&index.save, 1})[0];

  try {
    call.together([&] { contents->shard.save(context, shards::file(path, index, call.job.rank)); });
  } catch (const Failure&) {
    std::error_code ignored;
    fs::remove(shards::file(path, index, call.job.rank), ignored);
    throw;
  }
  call.together([&] {
    if (!is_first) return;
    for (int64_t rank = 0; rank < index.count; ++rank) {
      if (!fs::exists(shards::file(path, index, rank))) {
        fail(STW_ERROR_IO, "path", "the shard of rank ", rank, " is not in ", shards::folder(path),
             ": the ranks must share that folder");
      }
    }
    contents->index.set_tensor(context, shards::kIndexName,
                               strewn::tensor(context, STW_I64, {2}, &index));
    contents->index.save(context, path);
    remove_other_saves(path, index.save);
  });
}

}  // namespace stw::mpi
