#include "io/zip_directory.hpp"

#include <cstring>

#include "io/zip_records.hpp"

namespace stw::io {
namespace {

template <class Record>
std::string_view signature() {
  return {reinterpret_cast<const char*>(&Record::kSignature), sizeof Record::kSignature};
}

std::string_view take(std::string_view& rest, size_t bytes) {
  if (bytes > rest.size()) refuse("its directory ends in the middle of a record");
  return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
}

template <class Record>
Record take(std::string_view& rest) {
  Record record;
  const std::string_view bytes = take(rest, sizeof record);
  std::memcpy(&record, bytes.data(), bytes.size());
  return record;
}

void require_within(const Source& zip, int64_t offset, int64_t bytes) {
  if (offset < 0 || bytes < 0 || bytes > zip.size - offset) {
    refuse("its directory lies outside its ", zip.size, " bytes");
  }
}

// Finds the End record, which only a comment may follow. In zip64 a locator comes just before it.
zip::End64 read_end(const Source& zip, std::string& comment) {
  constexpr size_t kLocatorBytes = sizeof(zip::End64Locator);
  const auto tail_bytes =
      std::min<int64_t>(zip.size, kLocatorBytes + sizeof(zip::End) + UINT16_MAX);
  const std::string tail = zip.text(zip.size - tail_bytes, tail_bytes);
  const size_t at = tail.size() < sizeof(zip::End)
                        ? std::string::npos
                        : tail.rfind(signature<zip::End>(), tail.size() - sizeof(zip::End));
  if (at == std::string::npos) refuse("it is cut short or is no zip: no directory ends it");
  std::string_view rest = std::string_view(tail).substr(at);
  const auto end = take<zip::End>(rest);
  if (rest.size() < end.comment_bytes) refuse("it is cut short, in its comment");
  comment = take(rest, end.comment_bytes);

  rest = std::string_view(tail).substr(at - std::min(at, kLocatorBytes));
  if (at >= kLocatorBytes && rest.starts_with(signature<zip::End64Locator>())) {
    zip::End64 end64;
    const int64_t offset = take<zip::End64Locator>(rest).offset;
    require_within(zip, offset, sizeof end64);
    zip.read(offset, sizeof end64, &end64);
    if (end64.signature != zip::End64::kSignature) refuse("its zip64 end record is damaged");
    return end64;
  }
  return {.disk = end.disk,
          .count = end.count,
          .directory_bytes = end.directory_bytes,
          .directory_offset = end.directory_offset};
}

void read_zip64_fields(std::string_view extra, ZipEntry& entry) {
  while (extra.size() >= sizeof(zip::ExtraField)) {
    const auto field = take<zip::ExtraField>(extra);
    std::string_view values = take(extra, field.bytes);
    if (field.id != zip::kZip64Field) continue;
    for (int64_t* value : {&entry.size, &entry.stored_size, &entry.begin}) {
      if (*value == zip::kSeeZip64) *value = take<int64_t>(values);
      if (*value < 0) refuse("its directory has a size or an offset of 2^63 or more");
    }
  }
}

ZipEntry take_entry(std::string_view& rest) {
  const auto record = take<zip::DirectoryEntry>(rest);
  if (record.signature != zip::DirectoryEntry::kSignature) refuse("its directory is damaged");
  const zip::Description member = record.member;
  ZipEntry entry{.name = std::string(take(rest, member.name_bytes)),
                 .flags = member.flags,
                 .method = member.method,
                 .checksum = member.checksum,
                 .size = member.size,
                 .stored_size = member.stored_size,
                 .begin = record.header_offset};
  read_zip64_fields(take(rest, member.extra_bytes), entry);
  take(rest, record.comment_bytes);
  return entry;
}

// Sets each entry's `end` so that no two overlap. Overlapping members would let a small file fill
// any amount of memory.
void set_member_ends(std::vector<ZipEntry>& entries, int64_t end) {
  std::vector<ZipEntry*> last_first;
  last_first.reserve(entries.size());
  for (ZipEntry& entry : entries) last_first.push_back(&entry);
  std::ranges::sort(last_first, [](const ZipEntry* a, const ZipEntry* b) {
    return a->begin != b->begin ? a->begin > b->begin : a < b;
  });
  for (ZipEntry* entry : last_first) {
    entry->end = end;
    end = std::min(end, entry->begin);
  }
}

}  // namespace

bool starts_like_zip(std::string_view start) {
  return start.starts_with(signature<zip::LocalHeader>()) ||
         start.starts_with(signature<zip::End>());
}

ZipDirectory read_zip_directory(const Source& zip) {
  std::string comment;
  const zip::End64 end = read_end(zip, comment);
  const int64_t offset = end.directory_offset, bytes = end.directory_bytes, count = end.count;
  if (end.disk != 0) refuse("it is one part of a zip that was split into several files");
  require_within(zip, offset, bytes);
  if (bytes > kMaxDirectoryBytes) {
    refuse("its directory has ", bytes, " bytes, and the limit is ", kMaxDirectoryBytes);
  }
  const std::string directory = zip.text(offset, bytes);
  std::vector<ZipEntry> entries;
  for (std::string_view rest = directory; !rest.empty();) entries.push_back(take_entry(rest));
  if (std::ssize(entries) != count) {
    refuse("its directory lists ", entries.size(), " members, and should list ", count);
  }
  set_member_ends(entries, offset);
  return {std::move(entries), std::move(comment)};
}

}  // namespace stw::io
