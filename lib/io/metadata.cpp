#include "io/metadata.hpp"

#include "io/source.hpp"

namespace stw::io {
namespace {

std::string quantization_key(const std::string& name) {
  return join({kReservedPrefix, "quantized.", name});
}

}  // namespace

Tensor quantized_table(const std::string& text, const std::string& name, const Tensor& bytes) {
  const int64_t row_bytes = bytes.dtype() == STW_U8 && bytes.ndim() == 2 ? bytes.shape()[1] : 0;
  for (const Encoding fitting :
       {Encoding{8, row_bytes - 8}, {4, 2 * (row_bytes - 4)}, {4, 2 * (row_bytes - 4) - 1}}) {
    if (fitting.width >= 0 && text == join({fitting.bits, " ", fitting.width}))
      return with_encoding(bytes, fitting);
  }
  refuse("tensor \"", name, "\" does not fit its quantisation, \"", text, "\"");
}

StoredMetadata stored_metadata(const Archive& archive) {
  StoredMetadata stored;
  for (const auto& [key, value] : archive.metadata.entries()) stored[key] = value;
  for (const auto& [name, tensor] : archive.tensors.entries()) {
    if (const auto [bits, width] = tensor.encoding(); bits != 0) {
      stored[quantization_key(name)] = join({bits, " ", width});
    }
  }
  return stored;
}

void restore_metadata(const StoredMetadata& stored, Archive& archive) {
  for (const auto& [key, value] : stored) {
    if (!key.starts_with(kReservedPrefix)) archive.metadata.set(key, value);
  }
  for (const auto& [name, tensor] : archive.tensors.entries()) {
    if (const auto tag = stored.find(quantization_key(name)); tag != stored.end()) {
      archive.tensors.set(name, quantized_table(tag->second, name, tensor));
    }
  }
}

}  // namespace stw::io
