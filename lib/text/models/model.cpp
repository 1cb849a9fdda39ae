#include "text/models/model.hpp"

#include <algorithm>

namespace stw::text {
namespace {

// Older files leave the type to be told from the fields.
std::string_view model_type(io::Json source) {
  if (source["type"]) return source["type"].text();
  if (source["merges"]) return "BPE";
  if (source["vocab"].is_list()) return "Unigram";
  return source["max_input_chars_per_word"] ? "WordPiece" : "WordLevel";
}

}  // namespace

std::unique_ptr<Model> Model::read(io::Json source) {
  if (!source) io::refuse("it has no \"model\"");
  const std::string_view type = model_type(source);
  if (type == "WordPiece") return read_word_piece(source);
  if (type == "BPE") return read_bpe(source);
  if (type == "Unigram") return read_unigram(source);
  if (type == "WordLevel") return read_word_level(source);
  io::refuse("Strewn lacks the model ", type);
}

Model::Model(io::Json source) : vocabulary_(Vocabulary::tokens_in(source["vocab"])) {
  constexpr const char* kDigits = "0123456789ABCDEF";
  const bool falls_back = source["byte_fallback"].flag_or(false);
  for (size_t byte = 0; byte < byte_tokens_.size(); ++byte) {
    const char name[] = {'<', '0', 'x', kDigits[byte / 16], kDigits[byte % 16], '>', 0};
    byte_tokens_[byte] = falls_back ? vocabulary_.find(name) : kNoToken;
  }
}

bool Model::spell_in_bytes(std::string_view text, Ids& ids) const {
  const auto token = [&](unsigned char byte) { return byte_tokens_[byte]; };
  if (std::ranges::find(text, kNoToken, token) != text.end()) return false;
  for (const char byte : text) ids.push(token(byte));
  return true;
}

}  // namespace stw::text
