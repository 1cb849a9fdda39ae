// What exporters spell as several nodes, and Strewn does better as a whole.
#pragma once

#include "onnx/import/importer.hpp"

namespace stw::onnx {

// Each of these gives a value to take the place of a result that was just emitted, or that result.

// fusion.cpp
ValueId fuse_gelu(Builder& builder, ValueId product);
ValueId fuse_l2_normalize(Builder& builder, ValueId quotient);

// stable_forms.cpp
ValueId stabilize_log(Builder& builder, ValueId logarithm);
ValueId stabilize_where(Importer& builder, ValueId choice);

// embedding_bag.cpp

// For the Loop of an EmbeddingBag: gives its outputs from one bag, and returns the first.
std::optional<ValueId> import_embedding_bag(NodeImport& loop);
// For a Loop inside a body that is being matched.
ValueId flatten_inner_loop(NodeImport& loop);

}  // namespace stw::onnx
