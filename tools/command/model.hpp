// A model file, and what its graph declares.
#pragma once

#include <set>
#include <strewn/strewn.hpp>
#include <string>

namespace command {

using Declaration = strewn::Graph::Declaration;

// By its extension: safetensors, npz, npy or an index of shards. Any other file is taken for ONNX.
bool is_archive(const std::string& path);
bool is_shard_index(const std::string& path);

// On the context's device.
strewn::Graph open_model(const strewn::Context& context, const std::string& path,
                         bool mapped = true);

// The values that the graph only looks rows up in, and which may be quantised.
std::set<std::string> lookup_tables(const strewn::Context& context, const strewn::Graph& graph);

// As "f32" and "[batch, 16]", with ? for what the graph does not declare.
std::string type_text(const Declaration& value);
std::string shape_text(const Declaration& value);

}  // namespace command
