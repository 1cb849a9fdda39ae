// The operators of quantised models.

#include "onnx/import/importer.hpp"

namespace stw::onnx {

std::span<const Definition> quantized_rules() { return {}; }

}  // namespace stw::onnx
