// What exporters spell as several nodes, and Strewn does better as a whole.
#pragma once

#include "onnx/import/importer.hpp"

namespace stw::onnx {

// Each of these gives a value to take the place of a result that was just emitted, or that result.

// attention.cpp
ValueId fuse_attention(Builder& builder, ValueId product);

// fusion.cpp
ValueId fuse_gelu(Builder& builder, ValueId product);
ValueId fuse_l2_normalize(Builder& builder, ValueId quotient);
ValueId fuse_layer_norm(Builder& builder, ValueId quotient);
// For the product with a layer norm's scale, and for the sum with its bias.
ValueId extend_layer_norm(Importer& builder, ValueId result);

// quantized_forms.cpp
ValueId fuse_scales(Builder& builder, ValueId product);  // of integer sums and their scale
ValueId fuse_dequantized_operands(Builder& builder, ValueId product);
ValueId gather_codes(Builder& builder, ValueId gathered);

// stable_forms.cpp
ValueId stabilize_log(Builder& builder, ValueId logarithm);
ValueId stabilize_where(Importer& builder, ValueId choice);

// quantized_forms.cpp

// Codes that stand for (code - zero point) * scale.
struct Quantized {
  ValueId codes = kAbsent, zero_point = kAbsent, scale = kAbsent;
};
// With both scales it gives f32, and may add a bias. With neither it gives the sums in i32.
ValueId quantized_matmul(Builder& builder, const Quantized& a, const Quantized& b,
                         ValueId bias = kAbsent);
// The values that the graph rounds to these codes, or kAbsent.
ValueId source_of_codes(Builder& builder, ValueId codes);
// For a graph that has all its nodes: each product takes in the bias and the activation that follow
// it, and gets its weight packed.
void finish_quantized_matmuls(Importer& builder, Graph& graph);

// embedding_bag.cpp

// For the Loop of an EmbeddingBag: gives its outputs from one bag, and returns the first.
std::optional<ValueId> import_embedding_bag(NodeImport& loop);
// For a Loop inside a body that is being matched.
ValueId flatten_inner_loop(NodeImport& loop);

}  // namespace stw::onnx
