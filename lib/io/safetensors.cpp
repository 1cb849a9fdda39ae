#include "io/safetensors.hpp"

#include <numeric>

#include "io/format_version.hpp"
#include "io/leftovers.hpp"
#include "io/metadata.hpp"
#include "io/safetensors_header.hpp"

namespace stw::io {
namespace {

constexpr int kLengthBytes = 8;

// Hugging Face's loaders refuse a file whose metadata does not name a framework under "format". If
// the user gave none, a save adds one and marks it with kAddedKey, so that a load removes it again.
constexpr const char* kFrameworkKey = "format";
constexpr const char* kFramework = "pt";
constexpr const char* kAddedKey = "strewn.added";

// The entry's shape. Refuses a shape whose size does not match the entry's offsets.
Shape checked_shape(const std::string& name, const TensorEntry& entry, stw_dtype dtype) {
  const Shape shape = Shape::of(entry.shape);
  int64_t bytes = 0;
  try {
    bytes = checked_count(shape) * size_of(dtype);
  } catch (const Error& error) {
    refuse("tensor \"", name, "\" of ", error.message);
  }
  if (entry.end - entry.begin != bytes) {
    refuse("tensor \"", name, "\" of shape ", shape, " needs ", bytes,
           " bytes, and its data_offsets are [", entry.begin, ", ", entry.end, "]");
  }
  return shape;
}

void read_entry(const Source& source, int64_t data_start, const std::string& name,
                const TensorEntry& entry, Archive& archive, Leftovers& leftovers) {
  const int64_t start = data_start + entry.begin;
  const auto set_aside = [&](const std::string& cause) {
    archive.unreadable.set(name, cause);
    leftovers.members[name] = {entry, source.tensor(start, STW_U8, {entry.end - entry.begin})};
  };
  const StoredType type = type_named(entry.type);
  if (type.dtype == 0) {
    return set_aside(
        join({"it has type ", escaped(entry.type.substr(0, 32)), ", which Strewn does not have"}));
  }
  if (entry.shape.size() > STW_MAX_NDIM)
    return set_aside(join({"a tensor can have at most ", STW_MAX_NDIM, " axes"}));
  const Shape shape = checked_shape(name, entry, type.dtype);
  if (type.widened == Widened::kNo)
    return archive.tensors.set(name, source.tensor(start, type.dtype, shape));
  try {
    archive.tensors.set(name, source.integers(start, type.widened, shape));
    leftovers.widened[name] = type.widened;
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    set_aside(error.message);
  }
}

// A tensor on its way into the file.
struct Placed {
  TensorEntry* entry;
  Tensor data;
  int64_t element_bytes;
};

std::vector<Placed> list_tensors(const Archive& archive, Header& header) {
  std::vector<Placed> all;
  for (const auto& [name, given] : archive.tensors.entries()) {
    const StoredTensor stored(archive, name);
    const stw_dtype dtype = stored.tensor.dtype();
    const Shape& shape = stored.tensor.shape();
    TensorEntry& entry = header.tensors[name];
    entry = {type_name({dtype, stored.type}), {shape.begin(), shape.end()}};
    all.push_back({&entry, stored.tensor, size_of(dtype)});
  }
  for (const auto& [name, member] : opaque_members(archive, STW_FORMAT_SAFETENSORS)) {
    TensorEntry& entry = header.tensors[name];
    entry = std::get<TensorEntry>(member->entry);
    // Its element size is unknown, so align it for the widest that its size allows.
    all.push_back({&entry, member->bytes, std::gcd(member->bytes.bytes(), int64_t{8})});
  }
  return all;
}

}  // namespace

Archive read_safetensors(const Source& source) {
  if (source.size < kLengthBytes) refuse("it has only ", source.size, " bytes");
  int64_t length = 0;
  source.read(0, kLengthBytes, &length);
  if (length < 0 || length > kMaxHeaderBytes) {
    refuse("it does not start with a header length of at most ", kMaxHeaderBytes);
  }
  const int64_t data_start = kLengthBytes + length;
  if (data_start > source.size) {
    refuse("it is cut short: its header ends at byte ", data_start, " of ", source.size);
  }
  Header header = parse_header(source.text(kLengthBytes, length), source.size - data_start);
  if (const auto version = header.metadata.find(kFormatKey); version != header.metadata.end())
    require_known_format(version->second);

  Archive archive;
  auto leftovers = std::make_shared<Leftovers>();
  for (const auto& [name, entry] : header.tensors)
    read_entry(source, data_start, name, entry, archive, *leftovers);
  archive.leftovers = std::move(leftovers);
  if (const auto framework = header.metadata.find(kFrameworkKey);
      header.metadata.contains(kAddedKey) && framework != header.metadata.end() &&
      framework->second == kFramework) {
    header.metadata.erase(framework);
  }
  restore_metadata(header.metadata, archive);
  return archive;
}

// The format allows no gaps, so the order is what aligns the data: first the tensors that fill
// whole cache lines, and then the widest types.
Contents safetensors_contents(const Archive& archive) {
  Header header{.metadata = stored_metadata(archive)};
  header.metadata[kFormatKey] = kFormatVersion;
  if (header.metadata.emplace(kFrameworkKey, kFramework).second)
    header.metadata[kAddedKey] = kFrameworkKey;
  const std::vector<Placed> tensors = list_tensors(archive, header);
  Contents data;
  for (const int64_t alignment : std::initializer_list<int64_t>{kDataAlignment, 8, 4, 2, 1}) {
    for (const auto& [entry, tensor, element_bytes] : tensors) {
      const bool fills_lines = tensor.bytes() % kDataAlignment == 0;
      if (alignment != (fills_lines ? kDataAlignment : element_bytes)) continue;
      entry->begin = data.size();
      data.append("", tensor);
      entry->end = data.size();
    }
  }
  std::string json = format_header(header);
  json.append(padding_after(kLengthBytes + json.size()), ' ');
  if (std::ssize(json) > kMaxHeaderBytes) {
    fail(STW_ERROR_ARGUMENT, "archive", "names and metadata take ", json.size(),
         " bytes, and the format allows ", kMaxHeaderBytes);
  }
  Contents contents;
  contents.append(little_endian(std::ssize(json), kLengthBytes) + json);
  contents.append(data);
  return contents;
}

}  // namespace stw::io
