#include "onnx/read/tensor_reader.hpp"

#include <charconv>
#include <cstring>
#include <optional>

#include "onnx/message.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {

struct TensorReader::Header {
  bool opaque = false;  // its type and shape do not matter
  std::string name;
  int64_t element_type = 0;
  stw_dtype dtype = 0;  // of the bits, if the type is widened
  Shape shape;
  int64_t bytes = 0;
  std::optional<std::string_view> raw;
  bool external = false;
  std::string location;
  int64_t offset = 0;
  std::optional<int64_t> length;

  void require_bytes(int64_t found) const {
    if (found == bytes) return;
    refuse("it has ", found, " bytes, and ", name_of(dtype), " of shape ", shape, " takes ", bytes);
  }

  Tensor placeholder() const {
    static constinit int64_t zero = 0;
    return Tensor::over(Storage::wrap(nullptr, &zero, true), &zero, dtype, shape,
                        Strides::filled(shape.ndim(), 0));
  }

  Tensor allocate() const { return Tensor::allocate(nullptr, dtype, shape); }

  // Null if the file does not align it for its type.
  Tensor lying_in(const Ref<Storage>& mapping, int64_t start) const {
    if (start % size_of(dtype) != 0) return {};
    return Tensor::over(mapping, static_cast<char*>(mapping->data()) + start, dtype, shape,
                        contiguous_strides(shape));
  }
};

namespace {

// Tensors may share external bytes, as tied weights do, but a small file may not ask for much
// memory.
constexpr int64_t kMaxUsesOfAFile = 16;

int64_t parse_count(const std::string& key, const std::string& text) {
  int64_t count = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 0) {
    refuse("the ", key, " of its external data is \"", text, "\", which is no count of bytes");
  }
  return count;
}

// Where a tensor of this type keeps its elements when they are not raw bytes.
std::pair<TensorField, Message::Wire> number_field(int64_t element_type) {
  if (widened_of(element_type) == io::Widened::kU64)
    return {TensorField::kUint64Data, Message::Wire::varint};
  switch (dtype_of(element_type)) {
    case STW_F32:
      return {TensorField::kFloatData, Message::Wire::fixed32};
    case STW_F64:
      return {TensorField::kDoubleData, Message::Wire::fixed64};
    case STW_I64:
      return {TensorField::kInt64Data, Message::Wire::varint};
    case STW_U32:
      return {TensorField::kUint64Data, Message::Wire::varint};
    default:
      return {TensorField::kInt32Data, Message::Wire::varint};
  }
}

// Gives the bytes that the numbers take, and writes them if `to` is not null.
int64_t decode_numbers(std::string_view bytes, int64_t element_type, stw_dtype dtype, char* to) {
  const auto [field, wire] = number_field(element_type);
  int64_t done = 0;
  const auto put = [&](const void* from, int64_t count) {
    if (to) std::memcpy(to + done, from, count);
    done += count;
  };
  for (Message message(bytes); message.next();) {
    if (message.field<TensorField>() != field) continue;
    std::string_view numbers = message.numbers(wire);
    if (wire != Message::Wire::varint) put(numbers.data(), std::ssize(numbers));
    while (wire == Message::Wire::varint && !numbers.empty()) {
      const int64_t number = take_integer(numbers);
      put(&number, size_of(dtype));
    }
  }
  return done;
}

}  // namespace

const char* lacking_type_name(int64_t element_type) {
  static constexpr struct {
    int8_t first, last;
    char name[10];
  } kNames[] = {{4, 4, "uint16"},    {5, 5, "int16"},    {8, 8, "string"},  {13, 13, "uint64"},
                {14, 15, "complex"}, {17, 20, "float8"}, {21, 22, "4-bit"}, {23, 23, "float4"},
                {24, 24, "float8"},  {25, 26, "2-bit"}};
  for (const auto& [first, last, name] : kNames) {
    if (element_type >= first && element_type <= last) return name;
  }
  return nullptr;
}

stw_dtype supported_dtype(int64_t element_type) {
  if (const stw_dtype dtype = dtype_of(element_type)) return dtype;
  if (const char* name = lacking_type_name(element_type)) refuse("Strewn has no ", name, " type");
  refuse("its element type, ", element_type, ", is none of ONNX's");
}

void TensorReader::read_header(std::string_view bytes, Header& header) {
  for (Message message(bytes); message.next();) {
    switch (message.field<TensorField>()) {
      case TensorField::kName:
        header.name = message.text();
        break;
      case TensorField::kDataType:
        header.element_type = message.integer();
        break;
      case TensorField::kRawData:
        header.raw = message.bytes();
        break;
      case TensorField::kDataLocation:
        header.external = message.integer() == kExternalLocation;
        break;
      case TensorField::kDims:
        for (std::string_view dims = message.numbers(Message::Wire::varint);
             !header.opaque && !dims.empty();) {
          header.shape.push_back(take_integer(dims));
        }
        break;
      case TensorField::kExternalData: {
        const auto [key, value] = read_entry(message.bytes());
        if (key == "location") header.location = value;
        if (key == "offset") header.offset = parse_count(key, value);
        if (key == "length") header.length = parse_count(key, value);
        break;
      }
      default:
        break;
    }
  }
}

Tensor TensorReader::from_raw(const Header& header) const {
  const std::string_view raw = header.raw.value();
  header.require_bytes(std::ssize(raw));
  if (dry_) return header.placeholder();
  if (mapping_) {
    const int64_t start = raw.data() - static_cast<const char*>(mapping_->data());
    if (Tensor mapped = header.lying_in(mapping_, start)) return mapped;
  }
  Tensor tensor = header.allocate();
  std::ranges::copy(raw, tensor.data<char>());
  if (mapping_) mapping_->evict(raw.data(), std::ssize(raw));
  return tensor;
}

Tensor TensorReader::from_numbers(const Header& header, std::string_view bytes) const {
  header.require_bytes(decode_numbers(bytes, header.element_type, header.dtype, nullptr));
  if (dry_) return header.placeholder();
  Tensor tensor = header.allocate();
  decode_numbers(bytes, header.element_type, header.dtype, tensor.data<char>());
  return tensor;
}

Tensor TensorReader::from_file(const Header& header) {
  header.require_bytes(header.length.value_or(header.bytes));
  ExternalFiles::File& file = files_.find(header.location);
  if (header.offset > file.size || header.bytes > file.size - header.offset) {
    refuse("\"", header.location, "\" is cut short: it has ", file.size,
           " bytes, and the tensor takes ", header.bytes, " from byte ", header.offset);
  }
  file.claimed += header.bytes;
  if (file.claimed > kMaxUsesOfAFile * file.size) {
    refuse("tensors take the bytes of \"", header.location, "\" more than ", kMaxUsesOfAFile,
           " times over");
  }
  if (dry_) return header.placeholder();
  if (mapping_ && header.bytes > 0) {
    if (!file.mapping) file.mapping = files_.open(file).map();
    if (Tensor mapped = header.lying_in(file.mapping, header.offset)) return mapped;
  }
  Tensor tensor = header.allocate();
  files_.open(file).read(header.offset, header.bytes, tensor.data());
  return tensor;
}

Tensor TensorReader::read_data(const Header& header, std::string_view bytes) {
  return header.external ? from_file(header)
         : header.raw    ? from_raw(header)
                         : from_numbers(header, bytes);
}

Tensor TensorReader::read_opaque(std::string_view bytes) {
  Header header{.opaque = true, .dtype = STW_U8};
  read_header(bytes, header);
  if (header.external) {
    const int64_t rest = files_.find(header.location).size - header.offset;
    header.bytes = header.length.value_or(std::max<int64_t>(rest, 0));
  } else if (header.raw) {
    header.bytes = std::ssize(*header.raw);
  } else {
    return {};
  }
  header.shape = {header.bytes};
  return read_data(header, bytes);
}

TensorReader::Named TensorReader::read(std::string_view bytes) {
  Header header;
  try {
    read_header(bytes, header);
    const io::Widened type =
        widened_.contains(header.name) ? widened_of(header.element_type) : io::Widened::kNo;
    header.dtype =
        type == io::Widened::kNo ? supported_dtype(header.element_type) : io::bits_dtype(type);
    header.bytes = checked_count(header.shape) * size_of(header.dtype);
    Tensor tensor = read_data(header, bytes);
    if (type == io::Widened::kNo) return {header.name, std::move(tensor)};
    header.dtype = io::wide_dtype(type);
    return {header.name, dry_ ? header.placeholder() : io::widen(tensor, type)};
  } catch (Error& error) {
    error.message = join({"tensor \"", header.name, "\": ", error.message});
    throw;
  }
}

}  // namespace stw::onnx
