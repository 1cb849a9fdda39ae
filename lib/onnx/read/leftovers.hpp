// What a model's file held and Strewn has no use for, kept so that a save can write it back: doc
// strings, metadata of nodes and values, functions, and what the reader left unread. Text here is
// protobuf fields as they were, which any message of the same kind can take over.
#pragma once

#include <unordered_map>

#include "onnx/read/tensor_reader.hpp"

namespace stw::onnx {

struct Leftovers {
  using FieldsByName = std::unordered_map<std::string, std::string>;

  int64_t ir_version = 0;
  bool imports_microsoft = false;  // `model` holds the import of that domain
  std::string model;
  std::string main_graph;
  FieldsByName subgraphs;  // by their last outputs
  FieldsByName nodes;      // by their first outputs
  FieldsByName tensors;    // for an opaque one, its type and shape too
  // Inputs, outputs and value_info of all graphs. They are indexed only for a save.
  std::string declarations;
  // The data of unread initializers, which is placed like any other's.
  std::map<std::string, Tensor> opaque;
  WidenedValues widened;
};

// Whether a metadata entry can be listed. Any other is a leftover.
bool is_text_entry(std::string_view entry);

// Of a model that has been read.
Leftovers find_leftovers(std::string_view model, const Exemptions& exemptions,
                         TensorReader& tensors);

}  // namespace stw::onnx
