// The folder of a static embedder, as model2vec or sentence-transformers writes it.

#include <algorithm>

#include "core/access.hpp"
#include "io/formats.hpp"
#include "models/static_embedder.hpp"
#include "ops/operands.hpp"
#include "ops/operators.hpp"
#include "ops/snapshot.hpp"

namespace stw::models {
namespace {

// Under the usual names, other programs would take a quantised table's bytes for its values.
constexpr const char* kQuantizedTable = "quantized_embeddings";
constexpr int64_t kModel2VecMaxLength = 512;

// The same values in the 8-bit rows that bags read: each code is 128 more, with a bias of -128.
Tensor quantized_from_i8(const Tensor& table) {
  constexpr float kScaleAndBias[] = {1, -128};
  const int64_t rows = table.shape()[0], width = table.shape()[1];
  const Tensor packed =
      Tensor::allocate(nullptr, STW_U8, {rows, width + int64_t{sizeof kScaleAndBias}});
  for (int64_t row = 0; row < rows; ++row) {
    const uint8_t* values = table.data<uint8_t>() + row * width;
    uint8_t* codes = packed.data<uint8_t>() + row * packed.shape()[1];
    std::memcpy(
        std::transform(values, values + width, codes, [](uint8_t value) { return value ^ 0x80; }),
        kScaleAndBias, sizeof kScaleAndBias);
  }
  return with_encoding(packed, {8, width});
}

// A tensor with one entry for each token, or null.
Tensor per_token(const io::Archive& file, const char* name, stw_dtype dtype,
                 const text::Tokenizer& tokenizer) {
  if (!file.tensors.find(name) && !file.unreadable.find(name)) return {};
  const Tensor& stored = file.tensor(name);
  if (stored.ndim() != 1 || is_floating(stored.dtype()) != is_floating(dtype))
    io::refuse("its ", name, " must be a vector of ", is_floating(dtype) ? "reals" : "integers");
  require_rows(tokenizer, stored.size(), join({"its ", name}));
  return ops::contiguous_on_host(stored, dtype);
}

size_t median_token_length(const text::Tokenizer& tokenizer) {
  std::vector<size_t> counts(text::kMaxTokenBytes + 1);
  size_t total = 0;
  for (const std::string_view token : tokenizer.tokens()) {
    if (token.empty()) continue;
    ++counts[std::min(text::count_characters(token), text::kMaxTokenBytes)];
    ++total;
  }
  const auto length_at = [&](size_t rank) {
    size_t length = 0;
    while (counts[length] <= rank) rank -= counts[length++];
    return length;
  };
  return total == 0 ? 1 : (length_at((total - 1) / 2) + length_at(total / 2)) / 2;
}

}  // namespace

StaticEmbedder::StaticEmbedder(Context& context, Folder& folder, const Recipe& recipe)
    : prompt_(recipe.prompt) {
  std::string prefix = recipe.prefix();
  if (recipe.modules.empty() && !folder.has("model.safetensors")) prefix = "0_StaticEmbedding/";
  table_file_ = prefix + "model.safetensors";
  // A folder that sentence-transformers wrote has a list of modules, and no config.json.
  io::Json config = folder.json("config.json");
  const bool is_model2vec = config || recipe.modules.empty();
  if (!config) config = recipe.settings;
  if (is_model2vec && !config) io::refuse("it has no config.json");
  folder.require({table_file_, prefix + "tokenizer.json"});
  stored_ = folder.tensors(table_file_);
  tokenizer_ = read_tokenizer(folder, prefix);
  read_table(context);
  head_ = recipe.head(context, folder, table_.shape()[1]);
  if (is_model2vec) {
    read_model2vec_settings(config);
  } else if (tokenizer_->truncation().max_length > 0) {
    truncation_.keeps_end = tokenizer_->truncation().keeps_end;
    max_tokens_ =
        static_cast<size_t>(std::min<int64_t>(tokenizer_->truncation().max_length, INT32_MAX));
  }
  files_ = folder.record();
  files_.erase(table_file_);
}

void StaticEmbedder::read_table(Context& context) {
  for (const char* name : {"embeddings", "embedding.weight", kQuantizedTable}) {
    if (stored_.tensors.find(name) || stored_.unreadable.find(name)) table_name_ = name;
  }
  if (table_name_.empty())
    io::refuse(table_file_, " has no tensor \"embeddings\" or \"embedding.weight\"");
  table_ = stored_.tensor(table_name_);
  if (table_.ndim() != 2 || table_.size() == 0 ||
      (!is_floating(table_.dtype()) && table_.dtype() != STW_I8)) {
    io::refuse("its table is ", name_of(table_.dtype()), " of shape ", table_.shape(),
               ", and must be a matrix of reals or of i8");
  }
  if (table_.dtype() == STW_I8) table_ = quantized_from_i8(table_);
  if (table_.dtype() == STW_F64) table_ = ops::contiguous_on_host(table_, STW_F32);
  if (context.stream) table_ = ops::transfer(context, table_);

  const int64_t rows = table_.shape()[0];
  weight_of_token_ = per_token(stored_, "weights", STW_F32, *tokenizer_);
  const Tensor mapping = per_token(stored_, "mapping", STW_I64, *tokenizer_);
  if (!mapping) return require_rows(*tokenizer_, rows, "its table");
  for (const int64_t row :
       std::span(mapping.data<int64_t>(), static_cast<size_t>(mapping.size()))) {
    if (row < 0 || row >= std::min<int64_t>(rows, INT32_MAX))
      io::refuse("its mapping names row ", row, ", and its table has ", rows);
  }
  row_of_token_ = ops::contiguous_on_host(mapping, STW_I32);
}

void StaticEmbedder::read_model2vec_settings(io::Json config) {
  head_.set_normalizes(config["normalize"].flag_or(head_.normalizes()));
  dropped_ = tokenizer_->pipeline().model().unknown();
  const io::Json limit = config["max_length"];
  if (limit.exists() && !limit) return;
  const int64_t tokens =
      limit ? std::min<int64_t>(limit.integer(1, INT64_MAX), INT32_MAX) : kModel2VecMaxLength;
  max_tokens_ = static_cast<size_t>(tokens);
  max_characters_ = static_cast<size_t>(std::min(
      tokens * static_cast<int64_t>(median_token_length(*tokenizer_)), text::kMaxTextBytes));
}

std::shared_ptr<const StaticEmbedder> StaticEmbedder::with_table(Tensor table) const {
  auto other = std::make_shared<StaticEmbedder>(*this);
  other->stored_.tensors.erase(table_name_);
  other->table_ = std::move(table);
  return other;
}

io::Archive StaticEmbedder::tensors_to_save(Context& context) const {
  io::Archive file = stored_;
  if (!file.tensors.find(table_name_) || !table_.is_encoded()) {
    const char* plain_name = *files_.find("config.json") ? "embeddings" : "embedding.weight";
    Access access(context);
    access.share(table_).lock();
    file.tensors.erase(table_name_);
    file.tensors.set(table_.is_encoded() ? kQuantizedTable : plain_name,
                     ops::snapshot(context, table_));
  }
  return file;
}

// The table goes last, and is the only file that is ever replaced.
void StaticEmbedder::save(Context& context, const char* folder) const {
  io::save(tensors_to_save(context), write_beside(files_, folder, table_file_).c_str());
}

io::Archive StaticEmbedder::files(Context& context) const {
  io::Archive all;
  Context host;
  for (const auto& [name, file] : files_.entries()) {
    if (file) all.tensors.set(name, ops::copy(host, file));
  }
  all.tensors.set(table_file_, io::save_bytes(tensors_to_save(context), STW_FORMAT_SAFETENSORS));
  return all;
}

}  // namespace stw::models
