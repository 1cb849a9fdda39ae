#include "onnx/read/reader.hpp"

#include "io/format_version.hpp"
#include "io/metadata.hpp"
#include "onnx/export/extras.hpp"
#include "onnx/message.hpp"
#include "onnx/read/graph_reader.hpp"
#include "onnx/read/leftovers.hpp"
#include "onnx/read/weights/choices.hpp"
#include "onnx/read/weights/recovery.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

constexpr int64_t kMaxBytes = INT32_MAX;  // as for any protobuf
constexpr int64_t kMaxMetadata = 1'000'000;
constexpr int64_t kNewestOpset = 26;

struct Source {
  const char* path;  // or null
  std::string_view bytes;
  Ref<Storage> mapping;
};

struct Model {
  std::optional<std::string_view> graph;
  int64_t opset = 0;
  bool imports_opsets = false;
  std::string_view producer;
  bool from_strewn = false;
  io::Dictionary<std::string> metadata;
  Functions functions;
};

void read_opset(std::string_view bytes, Model& model) {
  std::string domain;
  int64_t version = 0;
  for (Message message(bytes); message.next();) {
    if (message.field<OpsetField>() == OpsetField::kDomain) {
      domain = message.text();
    } else if (message.field<OpsetField>() == OpsetField::kVersion) {
      version = message.integer();
    }
  }
  model.imports_opsets = true;
  if (is_standard_domain(domain)) {
    if (version < 1 || version > kNewestOpset) {
      refuse("it uses opset ", version, ", and Strewn knows 1 to ", kNewestOpset);
    }
    model.opset = version;
  } else if (domain == kStrewnDomain && version != kStrewnDomainVersion) {
    refuse("it uses version ", version, " of Strewn's operators, and this library has ",
           kStrewnDomainVersion);
  }
}

Model read_outline(std::string_view bytes) {
  Model model;
  int64_t entries = 0;
  std::map<std::string, std::string> metadata;  // a dictionary is quick to fill only in order
  for (Message message(bytes); message.next();) {
    switch (message.field<ModelField>()) {
      case ModelField::kGraph:
        model.graph = message.bytes();
        break;
      case ModelField::kProducerName:
        model.producer = message.bytes();
        break;
      case ModelField::kFunction:
        model.functions.add(message.bytes());
        break;
      case ModelField::kOpsetImport:
        read_opset(message.bytes(), model);
        break;
      case ModelField::kMetadata: {
        if (++entries > kMaxMetadata)
          refuse("it has more than ", kMaxMetadata, " metadata entries");
        const std::string_view entry = message.bytes();
        if (!is_text_entry(entry)) break;
        auto [key, value] = read_entry(entry);
        metadata[key] = std::move(value);
        break;
      }
      default:
        break;
    }
  }
  for (auto& [key, value] : metadata) model.metadata.set(key, std::move(value));
  if (const std::string* version = model.metadata.find(io::kFormatKey))
    io::require_known_format(*version);
  model.from_strewn = model.metadata.find(io::kFormatKey) != nullptr;
  model.metadata.erase(io::kFormatKey);
  if (!model.graph) refuse("it has no graph");
  if (!model.imports_opsets) refuse("it names no opset, so it may be cut short");
  return model;
}

int64_t index_base_of(const Model& model) {
  const std::string* base = model.metadata.find(kIndexBaseKey);
  if (base && *base != "0" && *base != "1") refuse("its index base is \"", *base, "\"");
  return base && *base == "1" ? 1 : 0;
}

GraphSettings settings_of(const Model& model, const Exemptions& exemptions, bool dry) {
  return {model.opset, index_base_of(model), dry, exemptions, model.functions};
}

Graph read_pass(const Source& source, const Model& model, const Exemptions& exemptions, bool dry,
                std::vector<size_t>& places) {
  TensorReader tensors(source.path, source.mapping, dry, exemptions.widened);
  Graph graph =
      read_graph(model.graph.value(), settings_of(model, exemptions, dry), tensors, places);
  for (Value& value : graph.values) {
    const std::string* packing =
        value.initializer ? model.metadata.find(join({kQuantizedPrefix, value.name})) : nullptr;
    if (packing) value.initializer = io::quantized_table(*packing, value.name, value.initializer);
  }
  for (const auto& [key, text] : model.metadata.entries()) {
    if (key != kIndexBaseKey && !key.starts_with(kQuantizedPrefix)) graph.metadata.set(key, text);
  }
  if (!dry)
    graph.leftovers =
        std::make_shared<Leftovers>(find_leftovers(source.bytes, exemptions, tensors));
  return graph;
}

// Finds any fault before a tensor takes memory. Few models need exemptions, so they are looked for
// only once the model has been refused without them.
Exemptions check_model(const Source& source, const Model& model) {
  const auto check = [&](const Exemptions& exemptions) {
    require_operators(model.graph.value(), settings_of(model, exemptions, true));
    if (!exemptions.misuse.empty()) refuse(exemptions.misuse);
    std::vector<size_t> places;
    read_pass(source, model, exemptions, true, places);
  };
  try {
    check({});
    return {};
  } catch (const Error& error) {
    if (error.status == STW_ERROR_MEMORY) throw;
    Exemptions exemptions = find_exemptions(model.graph.value());
    if (exemptions.empty()) throw;
    check(exemptions);
    return exemptions;
  }
}

[[noreturn]] void refuse_source(const char* path, std::string_view cause) {
  fail(STW_ERROR_FORMAT, path ? "path" : "bytes", "cannot read ", path ? path : "the bytes",
       " as ONNX: ", cause);
}

void require_size(const char* path, int64_t size) {
  if (size == 0) refuse_source(path, "it is empty");
  if (size > kMaxBytes) {
    refuse_source(path, join({"it has ", size, " bytes, and the format allows ", kMaxBytes,
                              " besides external data"}));
  }
}

Graph read_model(const Source& source) {
  try {
    const Model model = read_outline(source.bytes);
    std::vector<size_t> places;
    Graph graph = from_stored(read_pass(source, model, check_model(source, model), false, places));
    if (!model.from_strewn) recover_weights(graph, model.graph.value(), places, model.producer);
    apply_lookup_choices(graph);
    own_running_statistics(graph);
    return graph;
  } catch (const protozero::end_of_buffer_exception&) {
    refuse_source(source.path, "it is cut short, or of another kind: a field runs past its end");
  } catch (const protozero::exception&) {
    refuse_source(source.path, "it is damaged, or of another kind: its bytes are no protobuf");
  } catch (const Error& error) {
    if (error.status == STW_ERROR_IO || error.status == STW_ERROR_MEMORY) throw;
    refuse_source(source.path, error.message);
  }
}

}  // namespace

Graph load(const char* path) {
  return io::read_latest(path, [&](const io::InputFile& file) {
    require_size(path, file.size());
    const Tensor bytes = Tensor::allocate(nullptr, STW_U8, {file.size()});
    file.read(0, file.size(), bytes.data());
    return read_model({path, {bytes.data<char>(), static_cast<size_t>(file.size())}});
  });
}

Graph load_bytes(const void* bytes, int64_t size) {
  require_size(nullptr, size);
  return read_model({nullptr, {static_cast<const char*>(bytes), static_cast<size_t>(size)}});
}

Graph map(const char* path) {
  return io::read_latest(path, [&](const io::InputFile& file) {
    require_size(path, file.size());
    const Ref<Storage> mapping = file.map();
    const auto* bytes = static_cast<const char*>(mapping->data());
    Graph graph = read_model({path, {bytes, static_cast<size_t>(file.size())}, mapping});
    mapping->evict(bytes, file.size());
    return graph;
  });
}

Graph view_bytes(const Tensor& bytes) {
  return read_model({nullptr,
                     {bytes.data<char>(), static_cast<size_t>(bytes.size())},
                     Storage::wrap(nullptr, bytes.data(), true)});
}

}  // namespace stw::onnx
