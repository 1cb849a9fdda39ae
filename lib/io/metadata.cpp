#include "io/metadata.hpp"

#include "io/source.hpp"

namespace stw::io {
namespace {

std::string quantization_key(const std::string& name) {
  return join({kReservedPrefix, "quantized.", name});
}

}  // namespace

Quantization parse_quantization(const std::string& text, const std::string& name,
                                const Tensor& table) {
  const int64_t row_bytes = table.dtype() == STW_U8 && table.ndim() == 2 ? table.shape()[1] : 0;
  for (const Quantization fitting :
       {Quantization{8, row_bytes - 8}, {4, 2 * (row_bytes - 4)}, {4, 2 * (row_bytes - 4) - 1}}) {
    if (fitting.width >= 0 && text == join({fitting.bits, " ", fitting.width})) return fitting;
  }
  refuse("tensor \"", name, "\" does not fit its quantisation, \"", text, "\"");
}

StoredMetadata stored_metadata(const Archive& archive) {
  StoredMetadata stored;
  for (const auto& [key, value] : archive.metadata.entries()) stored[key] = value;
  for (const auto& [name, tensor] : archive.tensors.entries()) {
    if (const auto [bits, width] = tensor.quantization(); bits != 0) {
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
      tensor.set_quantization(parse_quantization(tag->second, name, tensor));
    }
  }
}

}  // namespace stw::io
