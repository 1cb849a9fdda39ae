#include "io/npz.hpp"

#include "io/format_version.hpp"
#include "io/leftovers.hpp"
#include "io/metadata.hpp"
#include "io/npy.hpp"
#include "io/safetensors_header.hpp"
#include "io/zip_reader.hpp"
#include "io/zip_writer.hpp"

namespace stw::io {
namespace {

constexpr std::string_view kExtension = ".npy";
constexpr const char* kMetadataMember = "__metadata__.json";

// The format's version follows this in the zip's comment. As a member, NumPy would take it for an
// array.
std::string comment_start() { return join({kFormatKey, "="}); }

std::string tensor_name(std::string_view member) {
  if (member.ends_with(kExtension)) member.remove_suffix(kExtension.size());
  return member.find('\0') == std::string_view::npos && is_utf8(member) ? std::string(member)
                                                                        : escaped(member);
}

// Of two members with one name the later counts, as in NumPy: that is how a zip is updated.
std::map<std::string, const ZipEntry*> by_tensor_name(const std::vector<ZipEntry>& entries) {
  std::map<std::string, const ZipEntry*> members;
  for (const ZipEntry& entry : entries) {
    if (entry.name.ends_with("/data.pkl")) {
      refuse("it is a pickle from torch.save, which Strewn never loads; save it as safetensors");
    }
    if (!entry.name.ends_with('/')) members[tensor_name(entry.name)] = &entry;
  }
  return members;
}

StoredMetadata read_metadata(const Source& member) {
  if (member.size > kMaxHeaderBytes) {
    refuse("it has ", member.size, " bytes, and the limit is ", kMaxHeaderBytes);
  }
  return parse_header(member.text(0, member.size), 0).metadata;
}

}  // namespace

Archive read_npz(const Source& source) {
  const auto [entries, comment] = read_zip_directory(source);
  if (const std::string start = comment_start(); comment.starts_with(start))
    require_known_format(std::string_view(comment).substr(start.size()));
  ZipReader zip(source);
  Archive archive;
  StoredMetadata metadata;
  auto leftovers = std::make_shared<Leftovers>();
  for (const auto& [name, entry] : by_tensor_name(entries)) {
    try {
      if (name == kMetadataName) refuse("its name is reserved");
      if (entry->name == kMetadataMember) {
        metadata = read_metadata(zip.open(*entry));
      } else {
        read_npy_tensor(zip.open(*entry), name, archive, *leftovers);
      }
    } catch (const Error& error) {
      if (!is_refusal(error)) throw;
      archive.unreadable.set(name, error.message);
      if (entry->name == kMetadataMember) continue;  // a save writes its own
      if (Tensor bytes = zip.stored_bytes(*entry))
        leftovers->members[name] = {*entry, std::move(bytes)};
    }
  }
  archive.leftovers = std::move(leftovers);
  restore_metadata(metadata, archive);
  return archive;
}

Contents npz_contents(const Archive& archive) {
  ZipWriter zip;
  for (const auto& [name, tensor] : archive.tensors.entries()) {
    zip.add(join({name, kExtension}), npy_tensor_contents(archive, name));
  }
  for (const auto& [name, member] : opaque_members(archive, STW_FORMAT_NPZ))
    zip.add_stored(std::get<ZipEntry>(member->entry), member->bytes);
  if (const Header header{.metadata = stored_metadata(archive)}; !header.metadata.empty()) {
    Contents json;
    json.append(format_header(header));
    if (json.size() > kMaxHeaderBytes || archive.tensors.find(kMetadataMember)) {
      fail(STW_ERROR_ARGUMENT, "archive", "the metadata of an npz file needs the name ",
           kMetadataMember, ", and at most ", kMaxHeaderBytes, " bytes");
    }
    zip.add(kMetadataMember, json);
  }
  return std::move(zip).finish(comment_start() + kFormatVersion);
}

}  // namespace stw::io
