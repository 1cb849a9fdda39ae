#include "io/safetensors.hpp"

#include "io/format_version.hpp"
#include "io/metadata.hpp"
#include "io/safetensors_header.hpp"

namespace stw::io {

constexpr int kLengthBytes = 8;

Archive read_safetensors(const Source& source) {
  if (source.size < kLengthBytes) refuse("it has only ", source.size, " bytes");
  int64_t length = 0;
  source.read(0, kLengthBytes, &length);
  if (length < 0 || length > kMostHeaderBytes) {
    refuse("it does not start with a header length of at most ", kMostHeaderBytes);
  }
  const int64_t data_start = kLengthBytes + length;
  if (data_start > source.size) {
    refuse("it is cut short: its header ends at byte ", data_start, " of ", source.size);
  }
  const Header header = parse_header(source.text(kLengthBytes, length), source.size - data_start);
  if (const auto version = header.metadata.find(kFormatKey); version != header.metadata.end())
    require_known_format(version->second);

  Archive archive;
  for (const auto& [name, entry] : header.tensors) {
    archive.tensors.set(name, source.tensor(data_start + entry.begin, entry.dtype, entry.shape));
  }
  restore_metadata(header.metadata, archive);
  return archive;
}

// The format allows no gaps, so the order is what aligns the data: first the tensors that fill
// whole cache lines, and then the widest types.
Contents safetensors_contents(const Archive& archive) {
  Header header{.metadata = stored_metadata(archive)};
  header.metadata[kFormatKey] = kFormatVersion;
  Contents data;
  for (const int64_t alignment : std::initializer_list<int64_t>{kDataAlignment, 8, 4, 2, 1}) {
    for (const auto& [name, tensor] : archive.tensors.entries()) {
      const bool fills_lines = tensor.bytes() % kDataAlignment == 0;
      if (alignment != (fills_lines ? kDataAlignment : size_of(tensor.dtype()))) continue;
      const int64_t begin = data.size();
      data.append("", tensor);
      header.tensors[name] = {tensor.dtype(), tensor.shape(), begin, data.size()};
    }
  }
  std::string json = format_header(header);
  json.append(padding_after(kLengthBytes + json.size()), ' ');
  if (std::ssize(json) > kMostHeaderBytes) {
    fail(STW_ERROR_ARGUMENT, "archive", "names and metadata take ", json.size(),
         " bytes, and the format allows ", kMostHeaderBytes);
  }
  Contents contents;
  contents.append(little_endian(std::ssize(json), kLengthBytes) + json);
  contents.append(data);
  return contents;
}

}  // namespace stw::io
