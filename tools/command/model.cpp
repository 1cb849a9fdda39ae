#include "model.hpp"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "text.hpp"

namespace command {
namespace {

// How many of a node's first inputs are tables, which it decodes if they are quantised.
size_t table_count(const strewn::Graph::Node& node) {
  if (node.op == "embedding" || node.op == "embedding_bag") return 1;
  return node.op == "multi_embedding_bag" ? node.inputs.size() / 4 : 0;
}

// A plan has several kinds of fused bags, whose only other matrices would be constant weights.
bool looks_up(const strewn::Graph::Node& node, size_t input) {
  return node.op.find("bag") != std::string::npos ||
         (input == 0 && (node.op == "embedding" || node.op == "take"));
}

}  // namespace

bool is_archive(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension();
  return std::ranges::any_of(
      std::initializer_list<const char*>{".safetensors", ".npz", ".npy", ".json"},
      [&](const char* known) { return strcasecmp(extension.c_str(), known) == 0; });
}

bool is_shard_index(const std::string& path) {
  return strcasecmp(std::filesystem::path(path).extension().c_str(), ".json") == 0;
}

strewn::Graph open_model(const strewn::Context& context, const std::string& path, bool mapped) {
  if (is_archive(path)) throw std::runtime_error(path + " holds tensors, and no graph to run");
  strewn::Graph graph = (mapped ? strewn::Graph::map : strewn::Graph::load)(context, path);
  graph.move(context);
  return graph;
}

// The plan shows the lookups, however the file spells them. ONNX's operators, whose names are in
// capitals, all decode a quantised table. Any other of Strewn's in the file would see its bytes.
std::set<std::string> lookup_tables(const strewn::Context& context, const strewn::Graph& graph) {
  std::set<std::string> tables, others;
  for (const Declaration& output : graph.outputs()) others.insert(output.name);
  for (const strewn::Graph::Node& node : graph.plan(context)) {
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      (looks_up(node, input) ? tables : others).insert(node.inputs[input]);
    }
  }
  for (const strewn::Graph::Node& node : graph.nodes()) {
    if (std::isupper(node.op[0])) continue;
    others.insert(node.inputs.begin() + table_count(node), node.inputs.end());
  }
  for (const std::string& value : others) tables.erase(value);
  return tables;
}

std::string type_text(const Declaration& value) {
  return value.dtype == 0 ? "?" : stw_dtype_name(value.dtype);
}

std::string shape_text(const Declaration& value) {
  if (!value.shape) return "?";
  std::vector<std::string> dims;
  for (const auto& [size, name] : *value.shape) {
    dims.push_back(size >= 0 ? std::to_string(size) : name.empty() ? "?" : name);
  }
  return "[" + joined(dims) + "]";
}

}  // namespace command
