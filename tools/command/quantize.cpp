#include <algorithm>
#include <filesystem>
#include <set>

#include "commands.hpp"
#include "jobs/ready_made.hpp"
#include "model.hpp"
#include "sources.hpp"
#include "table_names.hpp"
#include "tables/output.hpp"
#include "tensors.hpp"
#include "text.hpp"

namespace command {
namespace {

using strewn::Archive, strewn::Context, strewn::Graph, strewn::Tensor;

struct Weight {
  std::string name;
  Tensor tensor;
  std::string obstacle;  // why its model cannot take it quantised, if it cannot
  bool is_table = true;  // as far as the file tells
};

[[noreturn]] void refuse(const std::string& name, const std::string& reason) {
  throw std::runtime_error("cannot quantise " + name + ": " + reason);
}

// Why the arguments do not choose it, or "".
std::string reason_to_keep(const Weight& weight, const Arguments& arguments) {
  const Tensor& tensor = weight.tensor;
  if (tensor.quantized_bits() != 0) return "it is quantised already";
  if (!is_floating(tensor.dtype()) || tensor.ndim() != 2 || tensor.size() == 0) {
    return "it is no floating-point matrix";
  }
  if (!weight.obstacle.empty()) return weight.obstacle;
  if (arguments.tables.empty() && tensor.shape()[0] < arguments.min_rows) {
    return "it has fewer than " + std::to_string(arguments.min_rows) + " rows; see --min-rows";
  }
  if (arguments.tables.empty() && !weight.is_table)
    return "its name is not that of a lookup table; see --table";
  return "";
}

double largest_error(const Context& context, const Tensor& table, const Tensor& packed) {
  constexpr int64_t kPieceRows = 4096;  // a table may be larger than memory
  double largest = 0;
  for (int64_t first = 0; first < table.shape()[0]; first += kPieceRows) {
    const int64_t last = std::min(first + kPieceRows, table.shape()[0]);
    const Tensor decoded = strewn::dequantize_rows(
        context, strewn::as_quantized(context, strewn::slice(context, packed, 0, first, last, 1),
                                      packed.quantized_bits(), packed.quantized_width()));
    const Tensor exact =
        strewn::cast(context, strewn::slice(context, table, 0, first, last, 1), STW_F32);
    const Tensor errors = strewn::abs(context, strewn::subtract(context, decoded, exact));
    largest = std::max(largest, strewn::item<double>(context, strewn::max(context, errors, {})));
  }
  return largest;
}

Tensor packed_copy(const Context& context, const Weight& weight, int64_t bits) {
  try {
    return strewn::quantize_rows(context, weight.tensor, bits);
  } catch (const strewn::Error& error) {
    refuse(weight.name, error.what());
  }
}

// Replaces the chosen tensors, and returns a row about each matrix.
Rows quantize_chosen(const Context& context, std::vector<Weight>& weights,
                     const Arguments& arguments) {
  const std::set<std::string> named(arguments.tables.begin(), arguments.tables.end());
  for (const std::string& name : named) {
    const auto weight = std::ranges::find(weights, name, &Weight::name);
    const std::string reason = weight == weights.end() ? "the file has no such tensor"
                                                       : reason_to_keep(*weight, arguments);
    if (!reason.empty()) refuse(name, reason);
  }
  Rows rows;
  bool any = false;
  for (Weight& weight : weights) {
    if (weight.tensor.ndim() != 2 || (!named.empty() && !named.contains(weight.name))) continue;
    std::string reason = reason_to_keep(weight, arguments);
    const Tensor packed = reason.empty() ? packed_copy(context, weight, arguments.bits) : Tensor();
    if (packed && named.empty() && bytes_of(packed) >= bytes_of(weight.tensor)) {
      reason = "its rows are too narrow to get smaller";
    }
    if (!reason.empty()) {
      rows.push_back({weight.name, "kept: " + reason});
      continue;
    }
    rows.push_back({weight.name, bytes_text(bytes_of(weight.tensor)) + " to " +
                                     bytes_text(bytes_of(packed)) + ", largest error " +
                                     number_text(largest_error(context, weight.tensor, packed))});
    weight.tensor = packed;
    any = true;
  }
  if (!any) {
    print_rows(rows);
    throw std::runtime_error(arguments.file + " has no table to quantise");
  }
  return rows;
}

// Such a model knows which of its tensors to quantise. What else the file holds is kept.
Rows quantize_ready_made(const Context& context, const Arguments& arguments, const Archive& file,
                         const auto& model) {
  if (extension_of(arguments.output) != "safetensors") {
    throw std::runtime_error(arguments.output + " must end in .safetensors");
  }
  const std::vector<std::string> own = model.to_archive(context).tensor_names();
  const Archive small = model.quantize(context, arguments.bits).to_archive(context);
  for (const std::string& name : arguments.tables) {
    if (std::ranges::count(own, name) == 0 || small.tensor(context, name).quantized_bits() == 0) {
      refuse(name, "a ready-made model chooses its own tables; leave out --table");
    }
  }
  for (const std::string& name : file.tensor_names()) {
    if (std::ranges::count(own, name) == 0)
      small.set_tensor(context, name, file.tensor(context, name));
  }
  for (const std::string& key : file.metadata_keys()) {
    if (!small.metadata(key)) small.set_metadata(context, key, *file.metadata(key));
  }
  small.save(context, arguments.output);
  const auto size_of = [](const std::string& path) {
    return bytes_text(static_cast<int64_t>(std::filesystem::file_size(path)));
  };
  return {{describe(model), size_of(arguments.file) + " to " + size_of(arguments.output)}};
}

Rows quantize_archive(const Context& context, const Arguments& arguments) {
  const Archive archive = Archive::map(context, arguments.file);
  if (const std::optional<ReadyMade> found = ready_made_in(context, archive)) {
    return std::visit(
        [&](const auto& model) { return quantize_ready_made(context, arguments, archive, model); },
        *found);
  }
  std::vector<Weight> weights;
  const std::vector<std::string> names = archive.tensor_names();
  weights.reserve(names.size());
  for (const std::string& name : names) {
    weights.push_back({name, archive.tensor(context, name), "", is_named_as_table(name, names)});
  }
  Rows rows = quantize_chosen(context, weights, arguments);
  for (const Weight& weight : weights) archive.set_tensor(context, weight.name, weight.tensor);
  archive.save(context, arguments.output);
  return rows;
}

Rows quantize_model(const Context& context, const Arguments& arguments) {
  const Graph graph = open_model(context, arguments.file);
  const std::set<std::string> tables = lookup_tables(context, graph);
  std::vector<Weight> weights;
  for (const std::string& name : graph.initializer_names()) {
    const Tensor tensor = graph.initializer(context, name);
    weights.push_back({name, tensor,
                       !tables.contains(name) ? "the model does not use it for lookups alone"
                       : tensor.dtype() != STW_F32
                           ? "the model needs its rows in another type than f32"
                           : ""});
  }
  Rows rows = quantize_chosen(context, weights, arguments);
  for (const Weight& weight : weights) {
    if (weight.tensor.quantized_bits() != 0)
      graph.set_initializer(context, weight.name, weight.tensor);
  }
  graph.save(context, arguments.output);
  return rows;
}

}  // namespace

void quantize(const Context& context, const Arguments& arguments) {
  const bool archive = is_archive(arguments.file);
  if (archive != is_archive(arguments.output) || is_shard_index(arguments.output)) {
    throw std::runtime_error(arguments.output +
                             (archive ? " must end in .safetensors or .npz"
                                      : " is named as an archive, which holds no graph"));
  }
  require_apart(arguments.output, arguments.file);
  print_rows((archive ? quantize_archive : quantize_model)(context, arguments));
}

}  // namespace command
