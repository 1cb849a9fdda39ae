// The records of a zip file, in their on-disk layout. Each member is a LocalHeader, its name, extra
// fields and data. A DirectoryEntry for each follows, and last the End records that locate those.
#pragma once

#include <cstdint>

namespace stw::io::zip {

constexpr uint16_t kStored = 0, kDeflated = 8;
constexpr uint16_t kEncryptedFlag = 1, kUtf8Flag = 1 << 11;
// The sizes follow the data, and are not in its header.
constexpr uint16_t kDescriptorFlag = 1 << 3;
// In a 32-bit field, this means that the real value is in a zip64 record or extra field.
constexpr uint32_t kSeeZip64 = UINT32_MAX;
constexpr uint16_t kZip64Version = 45, kZip64Field = 1;
// The field with which Android's zipalign pads a header.
constexpr uint16_t kAlignmentField = 0xd935;

#pragma pack(push, 1)

// The fields that a member's local header and directory entry share. The date is the earliest that
// zip allows, so that the same tensors always give the same file.
struct Description {
  uint16_t version_needed = kZip64Version;
  uint16_t flags = kUtf8Flag;
  uint16_t method = kStored;
  uint16_t time = 0, date = 0x21;
  uint32_t checksum = 0;
  uint32_t stored_size = kSeeZip64, size = kSeeZip64;
  uint16_t name_bytes = 0, extra_bytes = 0;
};

struct LocalHeader {
  static constexpr uint32_t kSignature = 0x04034b50;
  uint32_t signature = kSignature;
  Description member;
};

struct DirectoryEntry {
  static constexpr uint32_t kSignature = 0x02014b50;
  uint32_t signature = kSignature;
  uint16_t version = kZip64Version;
  Description member;
  uint16_t comment_bytes = 0, disk = 0, internal_attributes = 0;
  uint32_t external_attributes = 0;
  uint32_t header_offset = kSeeZip64;
};

struct ExtraField {
  uint16_t id = 0, bytes = 0;
};

struct End64 {
  static constexpr uint32_t kSignature = 0x06064b50;
  uint32_t signature = kSignature;
  uint64_t following_bytes = 44;
  uint16_t version = kZip64Version, version_needed = kZip64Version;
  uint32_t disk = 0, directory_disk = 0;
  int64_t count_on_disk = 0, count = 0;
  int64_t directory_bytes = 0, directory_offset = 0;
};

struct End64Locator {
  static constexpr uint32_t kSignature = 0x07064b50;
  uint32_t signature = kSignature;
  uint32_t disk = 0;
  int64_t offset = 0;
  uint32_t disk_count = 1;
};

struct End {
  static constexpr uint32_t kSignature = 0x06054b50;
  uint32_t signature = kSignature;
  uint16_t disk = 0, directory_disk = 0;
  uint16_t count_on_disk = 0, count = 0;
  uint32_t directory_bytes = 0, directory_offset = 0;
  uint16_t comment_bytes = 0;
};

#pragma pack(pop)

static_assert(sizeof(LocalHeader) == 30 && sizeof(DirectoryEntry) == 46 && sizeof(End64) == 56 &&
              sizeof(End64Locator) == 20 && sizeof(End) == 22);

}  // namespace stw::io::zip
