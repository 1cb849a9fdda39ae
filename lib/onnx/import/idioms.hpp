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

// stable_forms.cpp
ValueId stabilize_log(Builder& builder, ValueId logarithm);
ValueId stabilize_where(Importer& builder, ValueId choice);

// embedding_bag.cpp

// For the Loop of an EmbeddingBag: gives its outputs from one bag, and returns the first.
std::optional<ValueId> import_embedding_bag(NodeImport& loop);
// For a Loop inside a body that is being matched.
ValueId flatten_inner_loop(NodeImport& loop);

}  // namespace stw::onnx
