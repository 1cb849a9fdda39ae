// The fused layers that ONNX Runtime's optimiser writes into encoders such as BERT.

#include "onnx/import/importer.hpp"

namespace stw::onnx {
namespace {

constexpr Definition kFusedRules[] = {
    {"com.microsoft.Gelu x", same_call, "gelu"},
};

}  // namespace

std::span<const Definition> fused_rules() { return kFusedRules; }

}  // namespace stw::onnx
