#include "io/npy.hpp"

#include "io/leftovers.hpp"
#include "io/npy_header.hpp"
#include "ops/operands.hpp"

namespace stw::io {
namespace {

// NumPy's own name for the first array that has none.
constexpr const char* kTensorName = "arr_0";
// The header of a tensor has under 300 bytes. Only a structured type makes a long one.
constexpr int64_t kMaxNpyHeaderBytes = 1 << 20;
// The signature, and the major and minor version.
constexpr int64_t kLeadBytes = 8;

void require_bytes(const Source& source, int64_t end, const char* part) {
  if (end > source.size) {
    refuse("it is cut short: its ", part, " ends at byte ", end, " of ", source.size);
  }
}

// The header, and where the data starts.
std::pair<NpyHeader, int64_t> read_header(const Source& source) {
  const std::string lead = source.text(0, std::min(source.size, kLeadBytes));
  if (!kNpySignature.starts_with(std::string_view(lead).substr(0, kNpySignature.size()))) {
    refuse(lead[0] == '\x80' ? "it is a pickle, which Strewn never loads"
                             : "it does not start with the signature of an npy file");
  }
  require_bytes(source, kLeadBytes, "signature");
  const uint8_t major = lead[6], minor = lead[7];
  if (major < 1 || major > 3 || minor != 0) {
    refuse("it has version ", major, ".", minor, ", and Strewn knows 1.0, 2.0 and 3.0");
  }
  const int64_t length_bytes = major == 1 ? 2 : 4;
  const int64_t start = kLeadBytes + length_bytes;
  require_bytes(source, start, "header length");
  int64_t length = 0;
  source.read(kLeadBytes, length_bytes, &length);
  require_bytes(source, start + length, "header");
  if (length > kMaxNpyHeaderBytes) {
    refuse("its header has ", length, " bytes, and the limit is ", kMaxNpyHeaderBytes);
  }
  return {parse_npy_header(source.text(start, length)), start + length};
}

Shape reversed(const Shape& shape) {
  Shape result;
  for (int64_t axis = shape.ndim(); axis-- > 0;) result.push_back(shape[axis]);
  return result;
}

}  // namespace

void read_npy_tensor(const Source& source, const std::string& name, Archive& archive,
                     Leftovers& leftovers) {
  const auto [header, start] = read_header(source);
  const int64_t end = start + checked_count(header.shape) * size_of(header.dtype);
  require_bytes(source, end, "data");
  if (end < source.size) {
    refuse(source.size - end, " bytes follow its array of shape ", header.shape);
  }
  const bool is_widened = header.widened != Widened::kNo;
  Tensor tensor = is_widened
                      ? source.integers(start, header.widened, header.shape, header.big_endian)
                      : source.tensor(start, header.dtype, header.shape, header.big_endian);
  if (header.fortran_order) {
    tensor = tensor.with_layout(header.shape, reversed(contiguous_strides(reversed(header.shape))));
    // Lookups are fast only on contiguous rows, so Fortran order is kept only for a mapped file.
    if (!source.read_only) tensor = ops::contiguous_on_host(tensor, tensor.dtype());
  }
  archive.tensors.set(name, std::move(tensor));
  if (is_widened) leftovers.widened[name] = header.widened;
}

Contents npy_tensor_contents(const Archive& archive, const std::string& name) {
  const StoredTensor stored(archive, name);
  const Tensor& tensor = stored.tensor;
  if (tensor.dtype() == STW_BF16) {
    fail(STW_ERROR_DTYPE, "archive", "tensor \"", name,
         "\" is bf16, which NumPy does not have; cast it to f32, or save as safetensors");
  }
  constexpr int kLengthBytes = 2;
  std::string header = format_npy_header(tensor.dtype(), stored.type, tensor.shape());
  header.append(padding_after(kLeadBytes + kLengthBytes + header.size() + 1), ' ') += '\n';
  Contents contents;
  contents.append(join({kNpySignature, std::string_view("\1\0", 2),
                        little_endian(std::ssize(header), kLengthBytes), header}),
                  tensor);
  return contents;
}

Archive read_npy(const Source& source) {
  Archive archive;
  auto leftovers = std::make_shared<Leftovers>();
  read_npy_tensor(source, kTensorName, archive, *leftovers);
  archive.leftovers = std::move(leftovers);
  return archive;
}

Contents npy_contents(const Archive& archive) {
  opaque_members(archive, STW_FORMAT_NPY);
  const auto& entries = archive.tensors.entries();
  if (entries.size() != 1) {
    fail(STW_ERROR_ARGUMENT, "archive", "an npy file holds one tensor, and not ", entries.size(),
         "; save as npz or safetensors");
  }
  const auto& [name, tensor] = entries.front();
  if (archive.metadata.name(0) || tensor.is_encoded()) {
    fail(STW_ERROR_ARGUMENT, "archive",
         "an npy file holds no metadata and no quantisation; save as npz or safetensors");
  }
  return npy_tensor_contents(archive, name);
}

}  // namespace stw::io
