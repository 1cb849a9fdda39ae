// Texts to vectors. A backbone pools each text's tokens into a vector, which a head then finishes.
#pragma once

#include "models/folder.hpp"
#include "text/tokenizer.hpp"

namespace stw::models {

// What sentence-transformers has after the pooling: dense layers and normalisation.
class Head {
 public:
  // `width` is that of the vectors that it takes.
  explicit Head(int64_t width) : width_(width) {}

  void add_dense(Context& context, Folder& folder, const std::string& module, io::Json config);
  // Whether the last layer normalises.
  bool normalizes() const { return !layers_.empty() && !layers_.back().weight; }
  void set_normalizes(bool wanted);
  void keep_columns(int64_t count) { width_ = std::min(width_, count); }

  int64_t width() const { return width_; }
  Tensor apply(Context& context, Tensor vectors) const;

 private:
  struct Layer {
    Tensor weight, bias;  // with no weight, it normalises
    bool tanh = false;
  };

  std::vector<Layer> layers_;
  int64_t width_;
};

// What a folder says of its model as a whole.
struct Recipe {
  // Reads modules.json and config_sentence_transformers.json, where there are such.
  explicit Recipe(Folder& folder);

  // Of the first module's files.
  std::string prefix() const { return modules.empty() ? "" : modules.front().prefix; }
  // The modules after the pooling, for vectors of that width.
  Head head(Context& context, Folder& folder, int64_t width) const;

  struct Module {
    std::string type;    // such as "Pooling"
    std::string prefix;  // of its files, such as "1_Pooling/"
    io::Json config;     // its config.json, or null
  };
  std::vector<Module> modules;
  io::Json settings;
  std::string prompt;  // it goes before every text
};

class Embedder {
 public:
  // `path` is a folder, or an ONNX file in one.
  static std::shared_ptr<const Embedder> load(Context& context, const char* path);
  // `onnx_file` is empty for the usual one.
  static std::shared_ptr<const Embedder> read(Context& context, Folder& folder,
                                              const std::string& onnx_file, std::string_view name);
  virtual ~Embedder() = default;

  virtual int64_t width() const = 0;
  // The context's index base is 0.
  virtual Tensor embed(Context& context, const text::Texts& texts) const = 0;
};

// In encoder.cpp, or in no_encoder.cpp for a library without ONNX.
std::shared_ptr<const Embedder> read_encoder(Context& context, Folder& folder, const Recipe& recipe,
                                             const std::string& onnx_file);

std::shared_ptr<const text::Tokenizer> read_tokenizer(
    Folder& folder, const std::string& prefix, const text::NormalizerOverrides& overrides = {});

// These refuse a setting by its name: one that is set and is not among `known`, or is not `usual`.
void require_only(io::Json settings, std::initializer_list<std::string_view> known);
void require_usual(io::Json setting, std::string_view usual);

// Refuses a tokenizer that has ids past `rows`.
void require_rows(const text::Tokenizer& tokenizer, int64_t rows, std::string_view what);

}  // namespace stw::models
