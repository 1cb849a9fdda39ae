#include "io/formats.hpp"

#include <strings.h>

#include <cstring>

#include "core/paths.hpp"
#include "io/file.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/partly_read.hpp"
#include "io/safetensors.hpp"
#include "io/weight_map.hpp"
#include "io/zip_directory.hpp"

namespace stw::io {
namespace {

struct Format {
  const char* name;
  Archive (*read)(const Source& source);
  Contents (*contents)(const Archive& archive);
};

// Indexed by `format - STW_FORMAT_SAFETENSORS`.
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

// safetensors has no signature, but its 8-byte length is always followed by a brace. Bytes that
// match no format go to the reader for the name's extension, which reports what is wrong.
stw_archive_format format_of(const Source& source, const char* name) {
  const std::string start = source.text(0, std::min<int64_t>(source.size, 9));
  if (start.ends_with(std::string_view("\0\0\0\0{", 5))) return STW_FORMAT_SAFETENSORS;
  if (start.starts_with(kNpySignature)) return STW_FORMAT_NPY;
  if (starts_like_zip(start)) return STW_FORMAT_NPZ;
  return format_named_by(name);
}

Archive read_archive(const Source& source, const char* name) {
  const stw_archive_format format = format_of(source, name);
  Archive archive =
      reading(name, format_with(format).name, [&] { return format_with(format).read(source); });
  archive.format = format;
  return archive;
}

// Refuses a file whose members are all unreadable.
Archive usable(Archive archive, const char* name, const char* argument) {
  if (const char* member = archive.unreadable.name(0); member && !archive.tensors.name(0)) {
    fail(STW_ERROR_FORMAT, argument, "cannot read ", name, " as ", format_with(archive.format).name,
         ": no member can be read; \"", member, "\": ", *archive.unreadable.find(member));
  }
  return archive;
}

Source source_of(const InputFile& file, bool mapped) {
  const auto read = [&file](int64_t offset, int64_t bytes, void* to) {
    file.read(offset, bytes, to);
  };
  return {file.size(), read, mapped, mapped && file.size() > 0 ? file.map() : Ref<Storage>()};
}

Archive read_file(const char* path, bool mapped) {
  return read_archive(source_of(InputFile(path), mapped), path);
}

template <class Read>
Archive read_checkpoint(const char* path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(is_refusal(error) ? stw_status{STW_ERROR_FORMAT} : error.status, "path",
         "cannot read the checkpoint ", path, ": ", error.message);
  }
}

// Reads an archive or, if the file is an index, all the shards that it lists.
Archive read_whole(const InputFile& file, const char* path, bool mapped, Part part) {
  const Source source = source_of(file, mapped);
  if (starts_like_json(source)) {
    const auto open = [&](const char* shard) { return read_file(shard, mapped); };
    return read_checkpoint(path, [&] { return read_weight_map(source, path, open); });
  }
  Archive archive = read_archive(source, path);
  if (!is_shard_index(archive)) return archive;
  return read_checkpoint(path, [&] {
    add_shards(archive, path, part, [](const char* shard) { return read_file(shard, true); });
    return std::move(archive);
  });
}

Archive open_path(const char* path, bool mapped, Part part) {
  const auto read = [&](const InputFile& file) { return read_whole(file, path, mapped, part); };
  Archive archive = usable(read_latest(path, read), path, "path");
  if (archive.unreadable.name(0)) note_partly_read(path);
  return archive;
}

// `mapping` is null, or is the read-only storage that holds the bytes.
Archive open_bytes(const void* bytes, int64_t size, const Ref<Storage>& mapping) {
  const auto* const start = static_cast<const char*>(bytes);
  const auto read = [&](int64_t offset, int64_t count, void* to) {
    std::copy_n(start + offset, count, static_cast<char*>(to));
  };
  const Source source{size, read, static_cast<bool>(mapping), mapping,
                      mapping ? start - static_cast<const char*>(mapping->data()) : 0};
  if (!starts_like_json(source)) {
    Archive archive = read_archive(source, "the bytes");
    if (!is_shard_index(archive)) return usable(std::move(archive), "the bytes", "bytes");
  }
  fail(STW_ERROR_FORMAT, "bytes",
       "the bytes are JSON or the index of a sharded checkpoint: open its path");
}

// The file's unreadable members. None if it has since been removed, or is no longer an archive.
Dictionary<std::string> unreadable_in(const char* path) {
  try {
    return read_file(path, true).unreadable;
  } catch (const Error& error) {
    if (error.status != STW_ERROR_IO && error.status != STW_ERROR_FORMAT) throw;
    return {};
  }
}

void require_no_member_lost(const Archive& archive, const char* path) {
  if (!was_partly_read(path)) return;
  const Dictionary<std::string> members = unreadable_in(path);
  for (const auto& [name, cause] : members.entries()) {
    if (archive.tensors.find(name) || archive.unreadable.find(name)) continue;
    fail(STW_ERROR_ARGUMENT, "path", path, " holds \"", name, "\", which was not loaded and would ",
         "be lost: save to another path, or save the archive that was opened");
  }
}

}  // namespace

void save(const Archive& archive, const char* path) {
  if (std::string_view(path).ends_with(kWeightMapSuffix)) {
    fail(STW_ERROR_ARGUMENT, "path", path, " is named as an index of shards, which Strewn reads ",
         "but does not write; save to one .safetensors file");
  }
  const Contents contents = format_with(format_named_by(path)).contents(archive);
  require_no_member_lost(archive, path);
  AtomicFile file(path);
  if (is_shard_index(archive)) require_shards(archive, as_text(file.target()).c_str());
  contents.write_to(file);
  file.commit();
}

Tensor save_bytes(const Archive& archive, stw_archive_format format) {
  if (is_shard_index(archive)) require_shards(archive, nullptr);
  return format_with(format).contents(archive).as_tensor();
}

Archive load(const char* path, Part part) { return open_path(path, false, part); }
Archive map(const char* path) { return open_path(path, true, {}); }

Archive load_bytes(const void* bytes, int64_t size) { return open_bytes(bytes, size, {}); }

Archive map_tensor(const Tensor& bytes) {
  return open_bytes(bytes.data(), bytes.size(), bytes.get()->storage);
}

}  // namespace stw::io
