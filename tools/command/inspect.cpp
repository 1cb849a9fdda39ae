#include <map>

#include "commands.hpp"
#include "jobs/ready_made.hpp"
#include "model.hpp"
#include "tensors.hpp"
#include "text.hpp"

namespace command {
namespace {

using strewn::Archive, strewn::Context, strewn::Graph, strewn::Tensor;
using Names = std::vector<std::string>;

void print_tensors(const char* title, const Names& names, const auto& tensor_named) {
  Rows rows;
  int64_t total = 0;
  for (const std::string& name : names) {
    const Tensor tensor = tensor_named(name);
    std::string type = stw_dtype_name(tensor.dtype());
    strewn::Shape shape = tensor.shape();
    if (tensor.quantized_bits() != 0) {
      type = std::to_string(tensor.quantized_bits()) + "-bit";
      shape.back() = tensor.quantized_width();
    }
    rows.push_back({name, type, shape_text(shape), bytes_text(bytes_of(tensor))});
    total += bytes_of(tensor);
  }
  print_section(title + (": " + std::to_string(names.size())) + ", " + bytes_text(total), rows);
}

void print_metadata(const auto& holder) {
  Rows rows;
  for (const std::string& key : holder.metadata_keys())
    rows.push_back({key, *holder.metadata(key)});
  print_section("Metadata", rows);
}

void print_declared(const char* title, const std::vector<Declaration>& values) {
  Rows rows;
  for (const Declaration& value : values)
    rows.push_back({value.name, type_text(value), shape_text(value)});
  print_section(title, rows);
}

void print_operators(const char* title, const std::vector<Graph::Node>& nodes) {
  std::map<std::string, int64_t> counts;
  for (const Graph::Node& node : nodes) ++counts[node.op];
  Rows rows;
  for (const auto& [name, count] : counts) rows.push_back({name, std::to_string(count)});
  print_section(title + (": " + std::to_string(nodes.size())), rows);
}

void print_ready_made(const Context& context, const Archive& archive) {
  constexpr size_t kShownLabels = 20;
  try {
    const std::optional<ReadyMade> model = ready_made_in(context, archive);
    if (!model) return;
    Rows rows{{describe(*model)}};
    if (const auto* classifier = std::get_if<strewn::TextClassifier>(&*model)) {
      Names labels = classifier->labels(context);
      if (labels.size() > kShownLabels) {
        labels.resize(kShownLabels);
        labels.emplace_back("...");
      }
      rows.push_back({joined(labels)});
    }
    print_section("Model", rows);
  } catch (const strewn::Error& error) {
    print_section("Model", {{error.what()}});
  }
}

void inspect_archive(const Context& context, const std::string& path) {
  const Archive archive = Archive::map(context, path);
  const stw_archive_format format = archive.source_format();
  print_rows({{path, format == STW_FORMAT_NPY   ? "npy"
                     : format == STW_FORMAT_NPZ ? "npz"
                                                : "safetensors"}});
  print_ready_made(context, archive);
  print_tensors("Tensors", archive.tensor_names(),
                [&](const std::string& name) { return archive.tensor(context, name); });
  Rows unreadable;
  for (const std::string& name : archive.unreadable_names()) {
    unreadable.push_back({name, *archive.unreadable_cause(name)});
  }
  print_section("Unreadable", unreadable);
  print_metadata(archive);
}

void inspect_model(const Context& context, const std::string& path) {
  const Graph graph = open_model(context, path);
  const std::vector<Graph::Node> plan = graph.plan(context);
  print_rows({{path, "ONNX"}});
  print_declared("Inputs", graph.inputs());
  print_declared("Outputs", graph.outputs());
  print_tensors("Initializers", graph.initializer_names(),
                [&](const std::string& name) { return graph.initializer(context, name); });
  print_operators("Nodes in the file", graph.nodes());
  print_operators("Nodes as they run", plan);
  print_metadata(graph);
}

}  // namespace

void inspect(const Context& context, const Arguments& arguments) {
  (is_archive(arguments.file) ? inspect_archive : inspect_model)(context, arguments.file);
}

}  // namespace command
