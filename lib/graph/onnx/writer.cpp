#include "graph/onnx/writer.hpp"

#include <cinttypes>
#include <optional>

#include "core/paths.hpp"
#include "core/system/files.hpp"
#include "graph/onnx/encoder.hpp"
#include "graph/onnx/extras.hpp"
#include "graph/uses.hpp"
#include "io/contents.hpp"
#include "io/safetensors_header.hpp"
#include "keys/key_set.hpp"

namespace stw::graph::onnx {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostFileBytes = std::numeric_limits<int32_t>::max();  // as for any protobuf
// A smaller tensor stays in the model, where other programs' shape inference looks for it.
constexpr int64_t kLargeBytes = 1024;

constexpr int64_t kPage = 4096;  // what ONNX asks of external data, so that each can be mapped
constexpr std::string_view kDataSuffix = ".data";
constexpr size_t kChecksumDigits = 16;

bool is_large(const Value& value) {
  return value.initializer && value.initializer.bytes() >= kLargeBytes;
}

// The large initializers, in a file whose name holds its checksum. So the file of the model that a
// save replaces stays whole until the new model is in place.
struct ExternalData {
  ExternalData(const Graph& graph, const std::string& model_name) {
    for (const Value& value : graph.values) {
      const int64_t gap = -contents.size() & (kPage - 1);
      offsets.push_back(contents.size() + gap);
      if (is_large(value)) contents.append(std::string(gap, '\0'), value.initializer);
    }
    uint64_t sum = 0;
    contents.write(
        [&](const void* data, int64_t bytes) { sum = keys::checksum(data, bytes, sum); });
    char digits[kChecksumDigits + 1];
    std::snprintf(digits, sizeof digits, "%016" PRIx64, sum);
    name = join({model_name, ".", digits, kDataSuffix});
    io::require_utf8(name.c_str(), "path");
  }

  io::Contents contents;
  std::vector<int64_t> offsets;  // by value
  std::string name;
};

io::Contents lay_out_model(const Graph& graph, const ExternalData* external, const char* advice) {
  auto [nodes, has_strewn_nodes] = encode_nodes(graph);
  io::Contents contents;
  contents.append(std::move(nodes));
  for (size_t i = 0; i < graph.values.size(); ++i) {
    const Value& value = graph.values[i];
    if (external && is_large(value)) {
      contents.append(encode_external_initializer(value, external->name, external->offsets[i]));
    } else if (value.initializer) {
      const int64_t alignment =
          is_large(value) ? io::kDataAlignment : size_of(value.initializer.dtype());
      contents.append(encode_initializer_head(value, contents.size(), alignment),
                      value.initializer);
    }
  }
  io::Contents model;
  model.append(encode_model_head(graph, has_strewn_nodes, contents.size(), io::kDataAlignment));
  model.append(contents);
  if (model.size() > kMostFileBytes) {
    fail(STW_ERROR_ARGUMENT, "graph", "graph takes ", model.size(), " bytes, and ONNX allows ",
         kMostFileBytes, " besides external data: ", advice);
  }
  return model;
}

// The files of external data that Strewn wrote for the model now at `path`, which names them.
std::vector<fs::path> data_files_of(const fs::path& path, const fs::path& folder) {
  const std::string prefix = as_text(path.filename()) + '.';
  std::vector<fs::path> files;
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::is_empty(path, error)) return files;
  for (const fs::path& file : system::list(folder)) {
    const std::string name = as_text(file);
    if (!name.starts_with(prefix) || !name.ends_with(kDataSuffix) ||
        name.size() != prefix.size() + kChecksumDigits + kDataSuffix.size()) {
      continue;
    }
    const io::InputFile model(as_text(path).c_str());
    const Ref<Storage> mapping = model.map();
    const std::string_view bytes(static_cast<const char*>(mapping->data()), model.size());
    if (bytes.find(name) != std::string_view::npos) files.push_back(folder / file);
  }
  return files;
}

}  // namespace

void save(const Graph& graph, const char* path, int64_t most_inline_bytes) {
  require_separable(graph);
  io::AtomicFile model_file(path);
  const Graph stored = as_stored(graph);
  const fs::path place = as_path(path);
  const fs::path folder = place.parent_path() / ".";
  int64_t large_bytes = 0;
  for (const Value& value : stored.values)
    large_bytes = checked_count({large_bytes + (is_large(value) ? value.initializer.bytes() : 0)});
  std::optional<ExternalData> external;
  std::error_code ignored;
  if (large_bytes > most_inline_bytes) {
    if (fs::is_symlink(place, ignored)) {
      fail(STW_ERROR_ARGUMENT, "path", path,
           " is a link, and external data would lie beside only one of the model's names: save to "
           "the file itself");
    }
    external.emplace(stored, as_text(place.filename()));
  }
  lay_out_model(stored, external ? &*external : nullptr, "lower most_inline_bytes")
      .write_to(model_file);

  std::vector<fs::path> replaced = data_files_of(place, folder);
  fs::path added;
  if (external) {
    const fs::path data_path = folder / as_path(external->name);
    std::erase(replaced, data_path);
    if (!fs::exists(data_path, ignored)) added = data_path;
    io::AtomicFile data_file(as_text(data_path).c_str(), path);
    external->contents.write_to(data_file);
    data_file.commit();
  }
  try {
    model_file.commit();
  } catch (...) {
    fs::remove(added, ignored);
    throw;
  }
  for (const fs::path& file : replaced) fs::remove(file, ignored);
}

Tensor save_bytes(const Graph& graph) {
  require_separable(graph);
  return lay_out_model(as_stored(graph), nullptr, "save it to a file").as_tensor();
}

}  // namespace stw::graph::onnx
