// What a file cannot tell about training its weights, and so is chosen: which row of a table is
// padding, and whether equal weights are one. The graph's metadata lists each choice.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx {

// Keys of the metadata, each followed by a value's name. The first holds a row, and the others the
// name of the initializer that the value is, or that it was equal to in the export.
constexpr std::string_view kPaddingPrefix = "strewn.padding_row.";
constexpr std::string_view kTiedPrefix = "strewn.tied.";
constexpr std::string_view kUntiedPrefix = "strewn.untied.";
// These are followed by the name of a lookup's result. The first is for a table whose lookups do
// not all have one padding row.
constexpr std::string_view kLookupPaddingPrefix = "strewn.lookup_padding_row.";
constexpr std::string_view kFrequencyPrefix = "strewn.scale_by_frequency.";

// Whether it is a Gather along the first axis.
bool is_lookup(const Node& node);
// Whether the name is one that PyTorch's exporters give to what they folded from a parameter.
bool is_folded_name(std::string_view name);
// Whether it is what dynamo calls the result of `.T` and its kin.
bool is_transpose_name(std::string_view name);

// A Gather holds its padding row and its scaling as attributes, which stay with it when a capture
// renames the table. The first sets them from the metadata. The second moves them into it, and the
// third does so in place of what it listed, for a file.
void apply_lookup_choices(Graph& graph);
void list_lookup_choices(Graph& graph);
void store_lookup_choices(Graph& graph);

// For all the table's lookups. A row of -1 is none.
void set_padding_row(Graph& graph, std::string_view table, int64_t row);

// Gives the node that makes `value` from the initializer `source`, and lists the tie. The caller
// puts it before the value's readers.
Node tie(Graph& graph, ValueId value, ValueId source, bool transposed);
// Makes `value` an initializer that holds a copy of `tensor`, which is that of `source` or its
// transpose, and lists that. A read-only tensor is shared until it is made trainable.
void untie(Context& context, Graph& graph, ValueId value, ValueId source, const Tensor& tensor);

// The same by name, with the nodes put right.
void tie_weight(Graph& graph, std::string_view name, std::string_view source);
void untie_weight(Context& context, Graph& graph, std::string_view name);

}  // namespace stw::onnx
