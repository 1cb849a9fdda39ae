#include "io/formats.hpp"

#include <strings.h>

#include <cstring>

#include "io/file.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/safetensors.hpp"
#include "io/zip_directory.hpp"

namespace stw::io {
namespace {

struct Format {
  const char* name;
  Archive (*read)(const Source& source);
  Contents (*contents)(const Archive& archive);
};

// In the order of the formats' values.
constexpr Format kFormats[] = {
    {"safetensors", read_safetensors, safetensors_contents},
    {"npy", read_npy, npy_contents},
    {"npz", read_npz, npz_contents},
};

const Format& format_with(stw_archive_format value) {
  if (value < STW_FORMAT_SAFETENSORS || value > STW_FORMAT_NPZ) {
    fail(STW_ERROR_ARGUMENT, "format", "format ", value, " is no stw_archive_format");
  }
  return kFormats[value - STW_FORMAT_SAFETENSORS];
}

stw_archive_format format_named_by(const char* path) {
  const char* extension = std::strrchr(path, '.');
  if (extension && strcasecmp(extension, ".npy") == 0) return STW_FORMAT_NPY;
  if (extension && strcasecmp(extension, ".npz") == 0) return STW_FORMAT_NPZ;
  return STW_FORMAT_SAFETENSORS;
}

// safetensors has no signature, but its length of 8 bytes is always followed by a brace. Bytes that
// look like no format are refused by the one that the name promises.
stw_archive_format format_of(const Source& source, const char* name) {
  const std::string start = source.text(0, std::min<int64_t>(source.size, 9));
  if (start.ends_with(std::string_view("\0\0\0\0{", 5))) return STW_FORMAT_SAFETENSORS;
  if (start.starts_with(kNpySignature)) return STW_FORMAT_NPY;
  if (starts_like_zip(start)) return STW_FORMAT_NPZ;
  return format_named_by(name);
}

Archive read_archive(const Source& source, const char* name, const char* argument) {
  const stw_archive_format format = format_of(source, name);
  try {
    Archive archive = format_with(format).read(source);
    archive.format = format;
    return archive;
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    fail(STW_ERROR_FORMAT, argument, "cannot read ", name, " as ", format_with(format).name, ": ",
         error.message);
  }
}

Archive read_file(const char* path, bool mapped) {
  const InputFile file(path);
  const auto read = [&](int64_t offset, int64_t bytes, void* to) { file.read(offset, bytes, to); };
  return read_archive(
      {file.size(), read, mapped, mapped && file.size() > 0 ? file.map() : Ref<Storage>()}, path,
      "path");
}

Archive with_shards(Archive archive, const char* path, Part part) {
  try {
    const auto open = [](const char* shard) { return read_file(shard, true); };
    if (is_shard_index(archive)) add_shards(archive, path, part, open);
    return archive;
  } catch (const Error& error) {
    fail(is_refusal(error) ? stw_status{STW_ERROR_FORMAT} : error.status, "path",
         "cannot read the checkpoint ", path, ": ", error.message);
  }
}

Contents contents_of(const Archive& archive, stw_archive_format format) {
  if (const char* name = archive.unreadable.name(0)) {
    fail(STW_ERROR_ARGUMENT, "archive", "the member \"", name,
         "\" could not be read, and a save would lose it; put the tensors in a new archive");
  }
  return format_with(format).contents(archive);
}

}  // namespace

void save(const Archive& archive, const char* path) {
  const Contents contents = contents_of(archive, format_named_by(path));
  AtomicFile file(path);
  contents.write_to(file);
  file.commit();
}

Tensor save_bytes(const Archive& archive, stw_archive_format format) {
  return contents_of(archive, format).as_tensor();
}

Archive load(const char* path, Part part) {
  return with_shards(read_file(path, false), path, part);
}
Archive map(const char* path) { return with_shards(read_file(path, true), path, {}); }

Archive load_bytes(const void* bytes, int64_t size) {
  const auto read = [&](int64_t offset, int64_t count, void* to) {
    std::copy_n(static_cast<const char*>(bytes) + offset, count, static_cast<char*>(to));
  };
  Archive archive = read_archive({size, read}, "the bytes", "bytes");
  if (is_shard_index(archive)) {
    fail(STW_ERROR_FORMAT, "bytes",
         "the bytes are the index of a sharded checkpoint: open its path");
  }
  return archive;
}

}  // namespace stw::io
