// Reading a tokenizer. encoding.cpp takes batches through it.

#include "text/tokenizer.hpp"

#include "core/paths.hpp"
#include "io/file.hpp"

namespace stw::text {

std::shared_ptr<const Tokenizer> Tokenizer::read(std::string_view json, std::string_view name,
                                                 const NormalizerOverrides& overrides) {
  return io::reading(name, "a tokenizer", [&] {
    const io::JsonDocument document(json);
    const std::string_view version = document.root()["version"].text_or("1.0");
    if (version != "1.0") io::refuse("Strewn lacks version ", version, " of the format");
    return std::make_shared<const Tokenizer>(document.root(), overrides);
  });
}

std::shared_ptr<const Tokenizer> Tokenizer::load(const char* path) {
  std::error_code unknown;
  const bool is_folder = std::filesystem::is_directory(as_path(path), unknown);
  const std::string name = is_folder ? in_folder(path, "tokenizer.json") : path;
  return read(io::as_string(io::map_bytes(name.c_str())), name);
}

Tokenizer::Tokenizer(io::Json file, const NormalizerOverrides& overrides)
    : pipeline_(file, overrides),
      single_(file["post_processor"], false),
      pair_(file["post_processor"], true),
      truncation_(file["truncation"]),
      padding_(file["padding"], usual_padding_id()) {
  TokenId highest = std::max({single_.highest_id(), pair_.highest_id(), padding_.id});
  for (const auto& [token, id] : pipeline_.model().vocabulary().tokens())
    highest = std::max(highest, id);
  for (const AddedToken& token : pipeline_.added_tokens()) highest = std::max(highest, token.id);
  vocabulary_size_ = int64_t{highest} + 1;
}

TokenId Tokenizer::usual_padding_id() const {
  for (const AddedToken& token : pipeline_.added_tokens()) {
    if (token.text == "[PAD]" || token.text == "<pad>") return token.id;
  }
  return 0;
}

std::vector<std::string_view> Tokenizer::tokens() const {
  std::vector<std::string_view> by_id(static_cast<size_t>(vocabulary_size_));
  for (const auto& [token, id] : pipeline_.model().vocabulary().tokens()) by_id[id] = token;
  for (const AddedToken& token : pipeline_.added_tokens()) by_id[token.id] = token.text;
  return by_id;
}

}  // namespace stw::text
