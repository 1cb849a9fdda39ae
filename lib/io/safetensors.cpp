#include "io/safetensors.hpp"

#include <bit>
#include <cstring>
#include <functional>

#include "core/error.hpp"
#include "io/file.hpp"
#include "io/safetensors_header.hpp"
#include "ops/operands.hpp"

namespace stw::io {
namespace {

static_assert(std::endian::native == std::endian::little, "files are read as they lie");

constexpr int64_t kLengthBytes = 8;
constexpr int64_t kAlignment = 64;

std::string quantization_key(const std::string& name) {
  return join({kReservedPrefix, "quantized.", name});
}

// All that precedes the data, and the tensors in the order of the file.
struct Plan {
  std::string front;
  std::vector<const Dictionary<Tensor>::Entry*> order;
  int64_t size = 0;
};

// The format allows no gaps, so the order is what aligns the data: first the tensors that fill
// whole cache lines, and then the widest types.
Plan plan_file(const Archive& archive) {
  Plan plan;
  for (const auto& entry : archive.tensors.entries()) plan.order.push_back(&entry);
  std::ranges::stable_sort(plan.order, std::greater(), [](const auto* entry) {
    return entry->second.bytes() % kAlignment == 0 ? kAlignment : size_of(entry->second.dtype());
  });
  Header header;
  header.metadata.insert(archive.metadata.entries().begin(), archive.metadata.entries().end());
  for (const auto* entry : plan.order) {
    const auto& [name, tensor] = *entry;
    checked_count({plan.size + tensor.bytes()});
    header.tensors[name] = {tensor.dtype(), tensor.shape(), plan.size, plan.size + tensor.bytes()};
    plan.size += tensor.bytes();
    if (const auto [bits, width] = tensor.quantization(); bits != 0) {
      header.metadata[quantization_key(name)] = join({bits, " ", width});
    }
  }
  plan.front = std::string(kLengthBytes, ' ') + format_header(header);
  plan.front.append(-plan.front.size() % kAlignment, ' ');
  const int64_t length = std::ssize(plan.front) - kLengthBytes;
  if (length > kMostHeaderBytes) {
    fail(STW_ERROR_ARGUMENT, "archive", "names and metadata take ", length,
         " bytes, and the format allows ", kMostHeaderBytes);
  }
  std::memcpy(plan.front.data(), &length, kLengthBytes);
  plan.size += std::ssize(plan.front);
  return plan;
}

void write_file(const Plan& plan, const std::function<void(const void*, int64_t)>& write) {
  write(plan.front.data(), std::ssize(plan.front));
  for (const auto* entry : plan.order) {
    const Tensor values = ops::packed_on_host(entry->second, entry->second.dtype());
    write(values.data(), values.bytes());
  }
}

Quantization parse_quantization(const std::string& text, const std::string& name,
                                const TensorEntry& entry) {
  const int64_t row_bytes = entry.dtype == STW_U8 && entry.shape.ndim() == 2 ? entry.shape[1] : 0;
  for (const Quantization fitting :
       {Quantization{8, row_bytes - 8}, {4, 2 * (row_bytes - 4)}, {4, 2 * (row_bytes - 4) - 1}}) {
    if (fitting.width >= 0 && text == join({fitting.bits, " ", fitting.width})) return fitting;
  }
  fail(STW_ERROR_FORMAT, "", "tensor \"", name, "\" does not fit its quantisation, \"", text, "\"");
}

// The bytes of a file. With a mapping, tensors lie in it wherever they can.
struct Source {
  std::string name;
  int64_t size;
  std::function<void(int64_t offset, int64_t bytes, void* to)> read;
  Ref<Storage> mapping;
};

Tensor read_only(Tensor tensor) {
  Ref<Storage> storage = Storage::wrap(nullptr, tensor.data(), true);
  Tensor view =
      Tensor::over(storage, tensor.data(), tensor.dtype(), tensor.shape(), tensor.strides());
  storage->set_owner({[](void* owned) { Ref<stw_tensor>::adopt(static_cast<stw_tensor*>(owned)); },
                      tensor.leak()});
  return view;
}

Tensor read_tensor(const Source& source, int64_t offset, const TensorEntry& entry) {
  if (source.mapping && offset % size_of(entry.dtype) == 0) {
    return Tensor::over(source.mapping, static_cast<char*>(source.mapping->data()) + offset,
                        entry.dtype, entry.shape, packed_strides(entry.shape));
  }
  Tensor tensor = Tensor::allocate(nullptr, entry.dtype, entry.shape);
  source.read(offset, tensor.bytes(), tensor.data());
  return source.mapping ? read_only(std::move(tensor)) : tensor;
}

Archive read_archive(const Source& source) {
  if (source.size < kLengthBytes) fail(STW_ERROR_FORMAT, "", "it has only ", source.size, " bytes");
  int64_t length = 0;
  source.read(0, kLengthBytes, &length);
  if (length < 0 || length > kMostHeaderBytes) {
    fail(STW_ERROR_FORMAT, "", "it does not start with a header length of at most ",
         kMostHeaderBytes);
  }
  const int64_t data_start = kLengthBytes + length;
  if (data_start > source.size) {
    fail(STW_ERROR_FORMAT, "", "it is cut short: its header ends at byte ", data_start, " of ",
         source.size);
  }
  std::string json(static_cast<size_t>(length), ' ');
  source.read(kLengthBytes, length, json.data());
  const Header header = parse_header(json, source.size - data_start);

  Archive archive;
  for (const auto& [key, value] : header.metadata) {
    if (!key.starts_with(kReservedPrefix)) archive.metadata.set(key, value);
  }
  for (const auto& [name, entry] : header.tensors) {
    const Tensor tensor = read_tensor(source, data_start + entry.begin, entry);
    const auto tag = header.metadata.find(quantization_key(name));
    if (tag != header.metadata.end()) {
      tensor.set_quantization(parse_quantization(tag->second, name, entry));
    }
    archive.tensors.set(name, tensor);
  }
  return archive;
}

Archive read_naming_source(const Source& source, const char* argument) {
  try {
    return read_archive(source);
  } catch (const Error& error) {
    if (error.status != STW_ERROR_FORMAT && error.status != STW_ERROR_SHAPE) throw;
    fail(STW_ERROR_FORMAT, argument, "cannot read ", source.name,
         " as safetensors: ", error.message);
  }
}

Archive read_file(const char* path, bool mapped) {
  const InputFile file(path);
  const auto read = [&](int64_t offset, int64_t bytes, void* to) { file.read(offset, bytes, to); };
  return read_naming_source(
      {path, file.size(), read, mapped && file.size() > 0 ? file.map() : Ref<Storage>()}, "path");
}

}  // namespace

void save(const Archive& archive, const char* path) {
  const Plan plan = plan_file(archive);
  AtomicFile file(path);
  write_file(plan, [&](const void* data, int64_t bytes) { file.write(data, bytes); });
  file.commit();
}

Tensor save_bytes(const Archive& archive) {
  const Plan plan = plan_file(archive);
  Tensor out = Tensor::allocate(nullptr, STW_U8, {plan.size});
  char* at = out.data<char>();
  write_file(plan, [&](const void* data, int64_t bytes) {
    at = std::copy_n(static_cast<const char*>(data), bytes, at);
  });
  return out;
}

Archive load(const char* path) { return read_file(path, false); }
Archive map(const char* path) { return read_file(path, true); }

Archive load_bytes(const void* bytes, int64_t size) {
  const auto read = [&](int64_t offset, int64_t count, void* to) {
    std::copy_n(static_cast<const char*>(bytes) + offset, count, static_cast<char*>(to));
  };
  return read_naming_source({"the bytes", size, read, {}}, "bytes");
}

}  // namespace stw::io
