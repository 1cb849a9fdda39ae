#include "io/shards.hpp"

#include <cstring>

#include "contract/shards.hpp"
#include "core/paths.hpp"
#include "io/contents.hpp"
#include "io/locations.hpp"
#include "io/source.hpp"

namespace stw::io {
namespace {

shards::Index index_in(const Archive& archive) {
  const Tensor& tensor = archive.tensor(shards::kIndexName);
  shards::Index index = {};
  if (tensor.dtype() == STW_I64 && tensor.bytes() == sizeof index) {
    Contents contents;
    contents.append("", tensor);
    std::memcpy(&index, contents.as_tensor().data(), sizeof index);
  }
  if (index.count < 1) refuse("its \"", shards::kIndexName, "\" is damaged");
  return index;
}

// A shard is looked for beside the index's path as given, and then beside its real file. The
// shards' folder may be a link to anywhere, since only files with a shard's name are read from it.
std::string shard_path(const char* path, const shards::Index& index, int64_t number) {
  namespace fs = std::filesystem;
  std::error_code absent;
  fs::path file = as_path(shards::file(path, index, number));
  if (!fs::exists(file, absent) && fs::is_symlink(as_path(path), absent))
    file = as_path(shards::file(as_text(fs::canonical(as_path(path), absent)), index, number));
  if (!fs::is_symlink(file, absent)) return as_text(file);
  return locate(path, as_text(file.parent_path().filename() / file.filename()), "its shard");
}

Shape with_first_dim(const Shape& shape, int64_t rows) {
  return Shape{rows}.append(shape, 1, shape.ndim());
}

// The tensor `name` of `shard`, which must match the first shard's in all but its number of rows.
const Tensor& matching(const Archive& shard, const std::string& name, const Tensor& first) {
  const Tensor* tensor = shard.tensors.find(name);
  if (!tensor || tensor->ndim() == 0 || tensor->dtype() != first.dtype() ||
      tensor->encoding() != first.encoding() ||
      with_first_dim(tensor->shape(), 0) != with_first_dim(first.shape(), 0)) {
    refuse("its shards disagree about \"", name, "\"");
  }
  return *tensor;
}

void copy_part(const Tensor& from, Part source, const Tensor& to, Part target) {
  const int64_t rows = from.shape()[0];
  const int64_t row_bytes = rows > 0 ? from.bytes() / rows : 0;
  for (int64_t place = 0; row_bytes > 0 && place < rows; ++place) {
    const int64_t row = source.number + place * source.count;
    if (row % target.count != target.number) continue;
    std::copy_n(from.data<char>() + place * row_bytes, row_bytes,
                to.data<char>() + row / target.count * row_bytes);
  }
}

}  // namespace

bool is_shard_index(const Archive& archive) { return archive.tensors.find(shards::kIndexName); }

void require_shards(const Archive& archive, const char* path) {
  try {
    const shards::Index index = index_in(archive);
    std::error_code absent;
    int64_t found = 0;
    while (path && found < index.count &&
           std::filesystem::exists(as_path(shards::file(path, index, found)), absent))
      ++found;
    if (found == index.count) return;
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
  }
  fail(STW_ERROR_ARGUMENT, "archive", "the name \"", shards::kIndexName,
       "\" is reserved for the index of a sharded checkpoint");
}

// The shards are opened twice and one at a time, so that only one is ever in memory.
void add_shards(Archive& archive, const char* path, Part part, Archive (*open)(const char* path)) {
  const shards::Index index = index_in(archive);
  archive.tensors.erase(shards::kIndexName);
  const auto open_shard = [&](int64_t number) {
    return open(shard_path(path, index, number).c_str());
  };
  const Archive first = open_shard(0);
  const auto& tables = first.tensors.entries();

  std::vector<int64_t> rows(tables.size());
  for (int64_t number = 0; number < index.count; ++number) {
    const Archive shard = open_shard(number);
    if (shard.tensors.entries().size() > tables.size() || shard.unreadable.name(0))
      refuse("its shards disagree about their tensors");
    for (size_t i = 0; i < tables.size(); ++i) {
      const int64_t more = matching(shard, tables[i].first, tables[i].second).shape()[0];
      if (__builtin_add_overflow(rows[i], more, &rows[i])) refuse("its shards have too many rows");
    }
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    const auto& [name, table] = tables[i];
    const Tensor& stored = table.stored();
    const Shape shape =
        with_first_dim(stored.shape(), shards::rows_of(part.number, part.count, rows[i]));
    archive.tensors.set(
        name, with_encoding(Tensor::allocate(nullptr, stored.dtype(), shape), table.encoding()));
    archive.origins.set(name, {.parts = part.count});
  }
  for (int64_t number = 0; number < index.count; ++number) {
    const Archive shard = open_shard(number);
    for (size_t i = 0; i < tables.size(); ++i) {
      const auto& [name, table] = tables[i];
      const Tensor& own = matching(shard, name, table);
      if (own.shape()[0] != shards::rows_of(number, index.count, rows[i])) {
        refuse("shard ", number, " has the wrong share of the rows of \"", name, "\"");
      }
      copy_part(own.stored(), {number, index.count}, archive.tensor(name).stored(), part);
    }
  }
}

}  // namespace stw::io
