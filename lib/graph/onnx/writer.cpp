#include "graph/onnx/writer.hpp"

#include <cinttypes>
#include <filesystem>
#include <optional>

#include "graph/onnx/encoder.hpp"
#include "graph/onnx/extras.hpp"
#include "graph/uses.hpp"
#include "io/file.hpp"
#include "io/safetensors_header.hpp"
#include "keys/key_set.hpp"
#include "ops/operands.hpp"

namespace stw::graph::onnx {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostFileBytes = std::numeric_limits<int32_t>::max();  // as for any protobuf
// A smaller tensor stays in the model, where other programs' shape inference looks for it.
constexpr int64_t kLargeBytes = 1024;
constexpr int64_t kCacheLine = 64;
constexpr int64_t kPage = 4096;  // what ONNX asks of external data, so that each can be mapped
constexpr std::string_view kDataSuffix = ".data";
constexpr size_t kChecksumDigits = 16;

bool is_large(const Value& value) {
  return value.initializer && value.initializer.bytes() >= kLargeBytes;
}

// A file as runs of bytes, each followed by a tensor's elements, which are not copied.
class Layout {
 public:
  void add(std::string bytes, const Tensor& tensor = {}) {
    size_ = checked_count({size_ + std::ssize(bytes) + (tensor ? tensor.bytes() : 0)});
    parts_.push_back({std::move(bytes), tensor});
  }
  void add_in_front(std::string bytes) {
    size_ += std::ssize(bytes);
    parts_.insert(parts_.begin(), {std::move(bytes)});
  }
  int64_t size() const { return size_; }

  void for_each_run(const std::function<void(const void*, int64_t)>& visit) const {
    for (const auto& [bytes, tensor] : parts_) {
      visit(bytes.data(), std::ssize(bytes));
      if (tensor) visit(ops::packed_on_host(tensor, tensor.dtype()).data(), tensor.bytes());
    }
  }

  void write_to(io::AtomicFile& file) const {
    for_each_run([&](const void* data, int64_t bytes) { file.write(data, bytes); });
  }

 private:
  struct Part {
    std::string bytes;
    Tensor tensor;
  };

  std::vector<Part> parts_;
  int64_t size_ = 0;
};

// The large initializers, in a file whose name holds its checksum. So the file of the model that a
// save replaces stays whole until the new model is in place.
struct ExternalData {
  ExternalData(const Graph& graph, const std::string& model_name) {
    for (const Value& value : graph.values) {
      const int64_t gap = -layout.size() & (kPage - 1);
      offsets.push_back(layout.size() + gap);
      if (is_large(value)) layout.add(std::string(gap, '\0'), value.initializer);
    }
    uint64_t sum = 0;
    layout.for_each_run(
        [&](const void* data, int64_t bytes) { sum = keys::checksum(data, bytes, sum); });
    char digits[kChecksumDigits + 1];
    std::snprintf(digits, sizeof digits, "%016" PRIx64, sum);
    name = join({model_name, ".", digits, kDataSuffix});
    io::require_utf8(name.c_str(), "path");
  }

  Layout layout;
  std::vector<int64_t> offsets;  // by value
  std::string name;
};

Layout lay_out_model(const Graph& graph, const ExternalData* external, const char* advice) {
  auto [nodes, has_strewn_nodes] = encode_nodes(graph);
  Layout layout;
  layout.add(std::move(nodes));
  for (size_t i = 0; i < graph.values.size(); ++i) {
    const Value& value = graph.values[i];
    if (external && is_large(value)) {
      layout.add(encode_external_initializer(value, external->name, external->offsets[i]));
    } else if (value.initializer) {
      const int64_t alignment = is_large(value) ? kCacheLine : size_of(value.initializer.dtype());
      layout.add(encode_initializer_head(value, layout.size(), alignment), value.initializer);
    }
  }
  layout.add_in_front(encode_model_head(graph, has_strewn_nodes, layout.size(), kCacheLine));
  if (layout.size() > kMostFileBytes) {
    fail(STW_ERROR_ARGUMENT, "graph", "graph takes ", layout.size(), " bytes, and ONNX allows ",
         kMostFileBytes, " besides external data: ", advice);
  }
  return layout;
}

// The files of external data that Strewn wrote for the model now at `path`, which names them.
std::vector<fs::path> data_files_of(const fs::path& path, const fs::path& folder) {
  const std::string prefix = path.filename().native() + '.';
  std::vector<fs::path> files;
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::is_empty(path, error)) return files;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix) || !name.ends_with(kDataSuffix) ||
        name.size() != prefix.size() + kChecksumDigits + kDataSuffix.size()) {
      continue;
    }
    const io::InputFile model(path.c_str());
    const Ref<Storage> mapping = model.map();
    const std::string_view bytes(static_cast<const char*>(mapping->data()), model.size());
    if (bytes.find(name) != std::string_view::npos) files.push_back(entry->path());
  }
  return files;
}

}  // namespace

void save(const Graph& graph, const char* path, int64_t most_inline_bytes) {
  require_separable(graph);
  io::AtomicFile model_file(path);
  const Graph stored = as_stored(graph);
  const fs::path folder = fs::path(path).parent_path() / ".";
  int64_t large_bytes = 0;
  for (const Value& value : stored.values)
    large_bytes = checked_count({large_bytes + (is_large(value) ? value.initializer.bytes() : 0)});
  std::optional<ExternalData> external;
  std::error_code ignored;
  if (large_bytes > most_inline_bytes) {
    if (fs::is_symlink(path, ignored)) {
      fail(STW_ERROR_ARGUMENT, "path", path,
           " is a link, and external data would lie beside only one of the model's names: save to "
           "the file itself");
    }
    external.emplace(stored, fs::path(path).filename());
  }
  lay_out_model(stored, external ? &*external : nullptr, "lower most_inline_bytes")
      .write_to(model_file);

  std::vector<fs::path> replaced = data_files_of(path, folder);
  fs::path added;
  if (external) {
    const fs::path data_path = folder / external->name;
    std::erase(replaced, data_path);
    if (!fs::exists(data_path, ignored)) added = data_path;
    io::AtomicFile data_file(data_path.c_str(), path);
    external->layout.write_to(data_file);
    data_file.commit();
  }
  try {
    model_file.commit();
  } catch (const Error&) {
    fs::remove(added, ignored);
    throw;
  }
  for (const fs::path& file : replaced) fs::remove(file, ignored);
}

Tensor save_bytes(const Graph& graph) {
  require_separable(graph);
  const Layout layout = lay_out_model(as_stored(graph), nullptr, "save it to a file");
  Tensor out = Tensor::allocate(nullptr, STW_U8, {layout.size()});
  char* end = out.data<char>();
  layout.for_each_run([&](const void* data, int64_t bytes) {
    end = std::copy_n(static_cast<const char*>(data), bytes, end);
  });
  return out;
}

}  // namespace stw::graph::onnx
