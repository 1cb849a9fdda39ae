#include "onnx/read/weights/choices.hpp"

#include <charconv>
#include <unordered_map>

#include "graph/types.hpp"
#include "onnx/definition.hpp"
#include "onnx/message.hpp"
#include "onnx/read/weights/origins.hpp"
#include "onnx/schema.hpp"
#include "ops/internal.hpp"
#include "ops/quantized.hpp"

namespace stw::onnx {
namespace {

ValueId value_named(const Graph& graph, std::string_view name, const char* argument) {
  const auto found = std::ranges::find(graph.values, name, &Value::name);
  if (found == graph.values.end())
    fail(STW_ERROR_NOT_FOUND, argument, "the graph has no weight \"", name, "\"");
  return static_cast<ValueId>(found - graph.values.begin());
}

ValueId initializer_named(const Graph& graph, std::string_view name, const char* argument) {
  const ValueId value = value_named(graph, name, argument);
  if (!graph.values[value].initializer)
    fail(STW_ERROR_NOT_FOUND, argument, "the graph has no initializer \"", name, "\"");
  return value;
}

std::string key_of(std::string_view prefix, const Graph& graph, ValueId value) {
  return join({prefix, value == kAbsent ? "" : graph.values[value].name.c_str()});
}

int64_t padding_of(const Node& lookup) {
  return integer_of(lookup.attributes, kPaddingAttribute, -1);
}

}  // namespace

bool is_lookup(const Node& node) {
  return is(node, "Gather") && integer_of(node.attributes, "axis", 0) == 0;
}

bool is_folded_name(std::string_view name) {
  return name.starts_with("onnx::") || name.starts_with("val_");
}

bool is_transpose_name(std::string_view name) {
  const std::string_view call = without_number(name);
  return call == "t" || call == "permute" || call == "transpose" || call == "numpy_t";
}

void apply_lookup_choices(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (!is_lookup(node)) continue;
    if (graph.metadata.find(key_of(kFrequencyPrefix, graph, node.outputs[0])))
      node.attributes.set(kFrequencyAttribute, int64_t{1});
    node.attributes.erase(kPaddingAttribute);
    std::string key = key_of(kLookupPaddingPrefix, graph, node.outputs[0]);
    if (!graph.metadata.find(key)) key = key_of(kPaddingPrefix, graph, node.inputs[0]);
    const std::string* text = graph.metadata.find(key);
    if (!text) continue;
    int64_t row = -1;
    const char* end = text->data() + text->size();
    if (std::from_chars(text->data(), end, row).ptr != end || row < 0)
      refuse("its ", key, " is \"", *text, "\", which is no row");
    node.attributes.set(kPaddingAttribute, row);
  }
}

void list_lookup_choices(Graph& graph) {
  std::unordered_map<ValueId, int64_t> common;  // each table's row; -1 if its lookups differ
  for (const Node& node : graph.nodes) {
    if (!is_lookup(node)) continue;
    int64_t& row = common.emplace(node.inputs[0], padding_of(node)).first->second;
    if (row != padding_of(node)) row = -1;
  }
  for (Node& node : graph.nodes) {
    if (!is_lookup(node)) continue;
    if (const int64_t row = padding_of(node); row >= 0) {
      graph.metadata.set(common[node.inputs[0]] == row
                             ? key_of(kPaddingPrefix, graph, node.inputs[0])
                             : key_of(kLookupPaddingPrefix, graph, node.outputs[0]),
                         join({row}));
    }
    if (node.attributes.find(kFrequencyAttribute))
      graph.metadata.set(key_of(kFrequencyPrefix, graph, node.outputs[0]), "1");
    node.attributes.erase(kPaddingAttribute);
    node.attributes.erase(kFrequencyAttribute);
  }
}

void store_lookup_choices(Graph& graph) {
  io::Dictionary<std::string> metadata;
  for (const auto& [key, text] : graph.metadata.entries()) {
    if (!key.starts_with(kPaddingPrefix) && !key.starts_with(kLookupPaddingPrefix) &&
        !key.starts_with(kFrequencyPrefix)) {
      metadata.set(key, text);
    }
  }
  graph.metadata = std::move(metadata);
  list_lookup_choices(graph);
}

void set_padding_row(Graph& graph, std::string_view table, int64_t row) {
  const ValueId value = initializer_named(graph, table, "table");
  const Tensor& tensor = graph.values[value].initializer;
  const auto reads_it = [&](const Node& node) {
    return is_lookup(node) && node.inputs[0] == value;
  };
  if (tensor.ndim() != 2 || std::ranges::none_of(graph.nodes, reads_it)) {
    fail(STW_ERROR_ARGUMENT, "table", "\"", table,
         "\" is no table of two axes whose rows a Gather looks up");
  }
  ops::require_among(row, -1, tensor.shape()[0] - 1, "row");
  for (Node& node : graph.nodes) {
    if (reads_it(node)) node.attributes.set(kPaddingAttribute, row);
  }
  store_lookup_choices(graph);
  apply_lookup_choices(graph);
}

Node tie(Graph& graph, ValueId value, ValueId source, bool transposed) {
  Value& tied = graph.values[value];
  tied.initializer = {};
  graph.metadata.erase(join({kUntiedPrefix, tied.name}));
  graph.metadata.set(join({kTiedPrefix, tied.name}), graph.values[source].name);
  return {find_operator(transposed ? "Transpose" : "Identity"), {}, {source}, {value}};
}

void untie(Context& context, Graph& graph, ValueId value, ValueId source, const Tensor& tensor) {
  const RecordingScope unrecorded(context, false);
  Value& untied = graph.values[value];
  untied.initializer =
      tensor.storage().read_only() ? tensor.detached() : ops::transfer(context, tensor);
  untied.dtype = tensor.dtype();
  untied.shape.emplace();
  for (const int64_t size : tensor.shape()) untied.shape->push_back({size});
  graph.metadata.erase(join({kTiedPrefix, untied.name}));
  graph.metadata.set(join({kUntiedPrefix, untied.name}), graph.values[source].name);
}

void tie_weight(Graph& graph, std::string_view name, std::string_view source) {
  const ValueId value = initializer_named(graph, name, "name");
  const ValueId other = initializer_named(graph, source, "source");
  if (value == other) fail(STW_ERROR_ARGUMENT, "source", "source is the weight itself");
  if (graph.opset == 0)
    fail(STW_ERROR_ARGUMENT, "graph", "graph was captured: capture it with one tensor for both");
  const Tensor& weight = graph.values[value].initializer;
  const Tensor& shared = graph.values[other].initializer;
  ops::require_floating(weight.stored().dtype(), "name");
  ops::require_type(shared.stored(), weight.dtype(), "source");
  const Shape& shape = weight.shape();
  const bool fits_transposed = shape.ndim() == 2 && shared.shape() == Shape{shape[1], shape[0]};
  const auto is_turned = [](std::string_view text) {
    return is_folded_name(text) || is_transpose_name(text);
  };
  const bool transposed =
      fits_transposed && (shared.shape() != shape || is_turned(name) != is_turned(source));
  if (!transposed) ops::require_shape(shared, shape, "source");
  graph.nodes.insert(graph.nodes.begin(), tie(graph, value, other, transposed));
}

void untie_weight(Context& context, Graph& graph, std::string_view name) {
  const ValueId value = value_named(graph, name, "name");
  const auto link = std::ranges::find_if(graph.nodes, [&](const Node& node) {
    return (is(node, "Identity") || is(node, "Transpose")) && node.outputs[0] == value &&
           graph.values[node.inputs[0]].initializer;
  });
  if (link == graph.nodes.end())
    fail(STW_ERROR_ARGUMENT, "name", "\"", name, "\" is tied to no initializer");
  const ValueId source = link->inputs[0];
  const Tensor shared = graph.values[source].initializer;
  ops::require_floating(shared.stored().dtype(), "name");
  Tensor weight = shared.detached();
  if (is(*link, "Transpose"))
    weight = ops::transpose(context, ops::decoded(context, weight), Operands{*link}.list("perm"));
  untie(context, graph, value, source, weight);
  autograd::set_requires_grad(graph.values[value].initializer, shared.requires_grad());
  graph.nodes.erase(link);
}

}  // namespace stw::onnx
