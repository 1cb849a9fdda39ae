// Telling what kind of model a folder holds.

#include "models/embedder.hpp"

#include "core/paths.hpp"
#include "io/file.hpp"
#include "models/static_embedder.hpp"

namespace stw::models {
namespace {

// A module's folder, which must lie within the model's.
std::string prefix_of(std::string_view path) {
  if (path.empty() || path == ".") return "";
  const bool leaves = path.starts_with('/') || path.find("..") != std::string_view::npos;
  if (leaves || path.find_first_of(std::string_view("\\:\0", 3)) != std::string_view::npos)
    io::refuse("its module \"", path, "\" lies outside it");
  return join({path, path.ends_with('/') ? "" : "/"});
}

bool is_static(Folder& folder, const Recipe& recipe) {
  if (!recipe.modules.empty()) return recipe.modules.front().type == "StaticEmbedding";
  // Any other config.json is that of a transformers model.
  return folder.json("config.json")["model_type"].text_or("model2vec") == "model2vec" &&
         (folder.has("model.safetensors") || folder.has("0_StaticEmbedding/model.safetensors"));
}

}  // namespace

Recipe::Recipe(Folder& folder) : settings(folder.json("config_sentence_transformers.json")) {
  constexpr size_t kMaxModules = 16;
  for (const io::Json module : folder.json("modules.json").items()) {
    const std::string_view type = module["type"].text();
    if (!type.starts_with("sentence_transformers.")) io::refuse("Strewn lacks the module ", type);
    if (modules.size() == kMaxModules) io::refuse("it has more than ", kMaxModules, " modules");
    const std::string prefix = prefix_of(module["path"].text());
    modules.push_back({std::string(type.substr(type.rfind('.') + 1)), prefix,
                       folder.json(prefix + "config.json")});
  }
  if (const io::Json name = settings["default_prompt_name"])
    prompt = settings["prompts"][name.text()].text_or("");
}

Head Recipe::head(Context& context, Folder& folder, int64_t width) const {
  Head head(width);
  for (size_t i = 1; i < modules.size(); ++i) {
    const auto& [type, prefix, config] = modules[i];
    for (const char* end : {"module_input_name", "module_output_name"})
      require_usual(config[end], "sentence_embedding");
    if (type == "Dense") {
      head.add_dense(context, folder, prefix, config);
    } else if (type == "Normalize") {
      head.set_normalizes(true);
    } else if (type != "Dropout" &&
               (type != "Pooling" || i > 1 || modules[0].type != "Transformer")) {
      io::refuse("Strewn lacks the module ", type, " after ", modules[i - 1].type);
    }
  }
  if (const io::Json count = settings["truncate_dim"])
    head.keep_columns(count.integer(1, INT64_MAX));
  return head;
}

std::shared_ptr<const Embedder> Embedder::load(Context& context, const char* path) {
  namespace fs = std::filesystem;
  fs::path root = as_path(path), onnx_file;
  std::error_code unknown;
  if (!fs::is_directory(root, unknown)) {
    const io::InputFile must_exist(path);
    if (root.extension() != ".onnx")
      fail(STW_ERROR_ARGUMENT, "path", path,
           " is neither a model's folder nor an ONNX file in one");
    // By the names alone, since the hub's cache is made of links.
    const fs::path file = fs::absolute(root, unknown).lexically_normal();
    root = file.parent_path();
    if (root.filename() == "onnx" && fs::exists(root.parent_path() / "tokenizer.json", unknown))
      root = root.parent_path();
    onnx_file = file.lexically_relative(root);
  }
  Folder folder(as_text(root));
  return read(context, folder, as_text(onnx_file), path);
}

std::shared_ptr<const Embedder> Embedder::read(Context& context, Folder& folder,
                                               const std::string& onnx_file,
                                               std::string_view name) {
  return io::reading(name, "an embedder", [&]() -> std::shared_ptr<const Embedder> {
    const Recipe recipe(folder);
    if (!is_static(folder, recipe)) return read_encoder(context, folder, recipe, onnx_file);
    return std::make_shared<const StaticEmbedder>(context, folder, recipe);
  });
}

std::shared_ptr<const text::Tokenizer> read_tokenizer(Folder& folder, const std::string& prefix,
                                                      const text::NormalizerOverrides& overrides) {
  const std::string name = prefix + "tokenizer.json";
  return text::Tokenizer::read(io::as_string(folder.bytes(name)), name, overrides);
}

void require_only(io::Json settings, std::initializer_list<std::string_view> known) {
  if (!settings) return;
  for (const io::Json setting : settings.members()) {
    if (!setting.is_empty() && std::ranges::find(known, setting.name()) == known.end())
      io::refuse("Strewn lacks the setting \"", setting.name(), "\"");
  }
}

void require_usual(io::Json setting, std::string_view usual) {
  if (setting.text_or(usual) != usual)
    io::refuse("Strewn lacks the ", setting.name(), " \"", setting.text(), "\"");
}

void require_rows(const text::Tokenizer& tokenizer, int64_t rows, std::string_view what) {
  if (tokenizer.vocabulary_size() <= rows) return;
  io::refuse("its tokenizer has ", tokenizer.vocabulary_size(), " tokens, and ", what, " has only ",
             rows, " rows");
}

}  // namespace stw::models
