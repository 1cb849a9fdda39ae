#include "text/added_tokens.hpp"

#include <map>

namespace stw::text {

std::vector<AddedToken> read_added_tokens(io::Json source, const Vocabulary& vocabulary) {
  std::vector<AddedToken> tokens;
  std::map<std::string_view, size_t> places;
  auto next_id = static_cast<TokenId>(vocabulary.tokens().size());
  for (const io::Json item : source.items()) {
    const std::string_view text = item["content"].text();
    if (text.empty()) continue;
    const auto [place, is_new] = places.emplace(text, tokens.size());
    if (is_new) {
      const TokenId known = vocabulary.find(text);
      tokens.push_back({std::string(text), known == kNoToken ? next_id++ : known});
    }
    AddedToken& token = tokens[place->second];
    token.single_word = item["single_word"].flag_or(false);
    token.lstrip = item["lstrip"].flag_or(false);
    token.rstrip = item["rstrip"].flag_or(false);
    token.normalized = item["normalized"].flag_or(!item["special"].flag_or(false));
  }
  if (next_id > kMaxTokenId) io::refuse("it has more than ", kMaxTokenId, " tokens");
  return tokens;
}

AddedTokenFinder::AddedTokenFinder(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  std::erase_if(tokens_, [](const AddedToken& token) { return token.text.empty(); });
  std::vector<Trie::Entry> entries;
  for (const AddedToken& token : tokens_) {
    require_token_size(token.text);
    entries.push_back({token.text, static_cast<int32_t>(entries.size())});
    if (!std::exchange(starts_token_[static_cast<unsigned char>(token.text[0])], true))
      first_bytes_ += token.text[0];
  }
  trie_ = Trie(std::move(entries));
}

bool AddedTokenFinder::touches_word(std::string_view text, size_t start, size_t end) {
  return (start > 0 && unicode::properties(previous_character(text, start)).has(unicode::kWord)) ||
         (end < text.size() && unicode::properties(next_character(text, end)).has(unicode::kWord));
}

}  // namespace stw::text
