#include "onnx/write/writer.hpp"

#include <optional>

#include "core/paths.hpp"
#include "graph/uses.hpp"
#include "io/contents.hpp"
#include "onnx/export/extras.hpp"
#include "onnx/read/leftovers.hpp"
#include "onnx/read/reader.hpp"
#include "onnx/write/data_files.hpp"
#include "onnx/write/encoder.hpp"
#include "ops/snapshot.hpp"

namespace stw::onnx {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxFileBytes = std::numeric_limits<int32_t>::max();  // as for any protobuf
// A smaller tensor stays in the model, where other programs' shape inference looks for it.
constexpr int64_t kLargeBytes = 1024;

constexpr int64_t kPage = 4096;  // what ONNX asks of external data, so that each can be mapped

bool is_large(const Value& value) {
  return value.initializer && value.initializer.bytes() >= kLargeBytes;
}

// The graph as its file holds it, with the initializers that were widened or left unread.
Graph as_written(Context& context, const Graph& given) {
  require_separable(given);
  Graph graph = as_stored(context, given);
  if (!graph.leftovers) return graph;
  for (Value& value : graph.values) {
    const auto widened = graph.leftovers->widened.find(value.name);
    if (!value.initializer || widened == graph.leftovers->widened.end()) continue;
    value.initializer = io::narrow(value.initializer, widened->second);
    if (!value.initializer) {
      fail(STW_ERROR_ARGUMENT, "graph", "\"", value.name,
           "\" has a value that does not fit the type that the model declares for it");
    }
  }
  for (const auto& [name, bytes] : graph.leftovers->opaque)
    graph.values.push_back({name, 0, {}, bytes});
  return graph;
}

// The large initializers.
struct ExternalData {
  ExternalData(const Graph& graph, const std::string& model_name) {
    for (const Value& value : graph.values) {
      const int64_t gap = -contents.size() & (kPage - 1);
      offsets.push_back(contents.size() + gap);
      if (is_large(value)) contents.append(std::string(gap, '\0'), value.initializer);
    }
    name = seal_data(contents, model_name);
  }

  io::Contents contents;
  std::vector<int64_t> offsets;  // by value
  std::string name;
};

io::Contents lay_out_model(const Graph& graph, const ExternalData* external, const char* advice) {
  auto [nodes, domains] = encode_nodes(graph);
  io::Contents contents;
  contents.append(std::move(nodes));
  for (size_t i = 0; i < graph.values.size(); ++i) {
    const Value& value = graph.values[i];
    if (external && is_large(value)) {
      contents.append(
          encode_external_initializer(graph, value, external->name, external->offsets[i]));
    } else if (value.initializer) {
      const int64_t alignment =
          is_large(value) ? io::kDataAlignment : size_of(value.initializer.dtype());
      contents.append(encode_initializer_head(graph, value, contents.size(), alignment),
                      value.initializer);
    }
  }
  io::Contents model;
  model.append(encode_model_head(graph, domains, contents.size(), io::kDataAlignment));
  model.append(contents);
  if (model.size() > kMaxFileBytes) {
    fail(STW_ERROR_ARGUMENT, "graph", "graph takes ", model.size(), " bytes, and ONNX allows ",
         kMaxFileBytes, " besides external data: ", advice);
  }
  return model;
}

// The reader itself says whether the model is within its limits. It leaves the tensors unread.
template <class Read>
void require_loadable(const Read& read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.status != STW_ERROR_FORMAT) throw;
    constexpr std::string_view kLead = "as ONNX: ";
    fail(STW_ERROR_ARGUMENT, "graph", "graph is not saved, since it could not be loaded again: ",
         error.message.substr(error.message.find(kLead) + kLead.size()));
  }
}

// The save has succeeded by now, and a file that stays costs only space until the next.
void remove_old_data(const fs::path& model, std::set<std::string>& names,
                     const ExternalData* current, bool is_locked) noexcept {
  try {
    if (is_locked) add_earlier_data_files(model, names);
    if (current) names.erase(current->name);
    remove_unused(model.parent_path(), names);
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace

Graph for_file(Context& context, const Graph& given) {
  std::set<const Storage*> weights;
  for (const Value& value : given.values) {
    if (value.initializer) weights.insert(&value.initializer.storage());
  }
  Graph graph = as_written(context, given);
  for (Value& value : graph.values) {
    if (value.initializer && weights.contains(&value.initializer.storage()))
      value.initializer = ops::snapshot(context, value.initializer);
  }
  return graph;
}

void save(const Graph& written, const char* path, int64_t most_inline_bytes) {
  io::AtomicFile model_file(path);
  const fs::path& place = model_file.target();
  int64_t large_bytes = 0;
  for (const Value& value : written.values)
    large_bytes = checked_count({large_bytes + (is_large(value) ? value.initializer.bytes() : 0)});
  std::optional<ExternalData> data;
  if (large_bytes > most_inline_bytes) data.emplace(written, as_text(place.filename()));
  const ExternalData* external = data ? &*data : nullptr;
  lay_out_model(written, external, "lower most_inline_bytes").write_to(model_file);
  model_file.finish();
  std::optional<io::AtomicFile> data_file;
  if (external) {
    data_file.emplace(as_text(place.parent_path() / as_path(external->name)).c_str(), path);
    external->contents.write_to(*data_file);
    data_file->finish();
  }

  const io::FolderLock lock(place.parent_path());
  std::set<std::string> old_data = data_files_of(place);
  std::error_code ignored;
  const bool adds_data = data_file && !fs::exists(data_file->target(), ignored);
  if (data_file) data_file->commit();
  try {
    require_loadable([&] { map(as_text(model_file.temporary()).c_str()); });
    model_file.commit();
  } catch (...) {
    if (adds_data) fs::remove(data_file->target(), ignored);
    throw;
  }
  remove_old_data(place, old_data, external, lock.is_held());
}

Tensor save_bytes(const Graph& written) {
  Tensor bytes = lay_out_model(written, nullptr, "save it to a file").as_tensor();
  require_loadable([&] { view_bytes(bytes); });
  return bytes;
}

}  // namespace stw::onnx
