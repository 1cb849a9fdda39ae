#include "io/zip_writer.hpp"

#include <zlib.h>

#include "core/error.hpp"
#include "io/zip_records.hpp"

namespace stw::io {
namespace {

template <class Record>
std::string_view bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

std::string extra_field(uint16_t id, const std::string& value) {
  return join({bytes_of(zip::ExtraField{id, static_cast<uint16_t>(value.size())}), value});
}

uint32_t checksum_of(const Contents& member) {
  uLong checksum = 0;
  member.write([&](const void* data, int64_t bytes) {
    checksum = crc32_z(checksum, static_cast<const Bytef*>(data), static_cast<size_t>(bytes));
  });
  return static_cast<uint32_t>(checksum);
}

}  // namespace

void ZipWriter::add(const std::string& name, const Contents& member) {
  add_entry({.name = name,
             .flags = zip::kUtf8Flag,
             .method = zip::kStored,
             .checksum = checksum_of(member),
             .size = member.size()},
            member);
}

void ZipWriter::add_stored(const ZipEntry& entry, const Tensor& bytes) {
  Contents member;
  member.append("", bytes);
  add_entry(entry, member);
}

void ZipWriter::add_entry(const ZipEntry& entry, const Contents& member) {
  const std::string& name = entry.name;
  if (name.size() > UINT16_MAX) {
    fail(STW_ERROR_ARGUMENT, "archive", "a member's name has ", name.size(),
         " bytes, and the format allows ", UINT16_MAX);
  }
  zip::Description description{.flags = static_cast<uint16_t>(entry.flags & ~zip::kDescriptorFlag),
                               .method = entry.method,
                               .checksum = entry.checksum,
                               .name_bytes = static_cast<uint16_t>(name.size())};
  const std::string sizes = little_endian(entry.size, 8) + little_endian(member.size(), 8);

  std::string extra = extra_field(zip::kZip64Field, sizes + little_endian(contents_.size(), 8));
  description.extra_bytes = static_cast<uint16_t>(extra.size());
  directory_ += join({bytes_of(zip::DirectoryEntry{.member = description}), name, extra});
  ++count_;
  if (std::ssize(directory_) > kMaxDirectoryBytes) {
    fail(STW_ERROR_ARGUMENT, "archive", "the list of members takes more than ", kMaxDirectoryBytes,
         " bytes, which is the limit of an npz");
  }

  extra = extra_field(zip::kZip64Field, sizes);
  std::string padding = little_endian(kDataAlignment, 2);
  const int64_t unpadded_end = contents_.size() + sizeof(zip::LocalHeader) + name.size() +
                               extra.size() + sizeof(zip::ExtraField) + padding.size();
  extra += extra_field(zip::kAlignmentField, padding.append(padding_after(unpadded_end), '\0'));
  description.extra_bytes = static_cast<uint16_t>(extra.size());
  contents_.append(join({bytes_of(zip::LocalHeader{.member = description}), name, extra}));
  contents_.append(member);
}

Contents ZipWriter::finish(std::string_view comment) && {
  zip::End end{.comment_bytes = static_cast<uint16_t>(comment.size())};
  if (count_ > 0) {  // NumPy recognises an empty zip only if it starts with the End record
    const zip::End64 end64{.count_on_disk = count_,
                           .count = count_,
                           .directory_bytes = std::ssize(directory_),
                           .directory_offset = contents_.size()};
    contents_.append(std::move(directory_));
    contents_.append(
        join({bytes_of(end64), bytes_of(zip::End64Locator{.offset = contents_.size()})}));
    end.count_on_disk = end.count = UINT16_MAX;
    end.directory_bytes = end.directory_offset = zip::kSeeZip64;
  }
  contents_.append(join({bytes_of(end), comment}));
  return std::move(contents_);
}

}  // namespace stw::io
