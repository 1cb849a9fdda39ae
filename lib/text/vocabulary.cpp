#include "text/vocabulary.hpp"

namespace stw::text {

void require_token_size(std::string_view token) {
  if (token.size() > kMaxTokenBytes)
    io::refuse("a token has ", token.size(), " bytes, and the limit is ", kMaxTokenBytes);
}

Vocabulary::Vocabulary(std::vector<Trie::Entry> tokens) : tokens_(std::move(tokens)) {
  for (const auto& [token, id] : tokens_) {
    require_token_size(token);
    bytes_ += token;
  }
  bytes_.shrink_to_fit();
  const char* start = bytes_.data();
  for (auto& [token, id] : tokens_) {
    token = {start, token.size()};
    start += token.size();
  }
  trie_ = Trie(tokens_);
}

std::vector<Trie::Entry> Vocabulary::tokens_in(io::Json source) {
  std::vector<Trie::Entry> tokens;
  if (source.is_list()) {
    for (const io::Json item : source.items())
      tokens.push_back({item.at(0).text(), static_cast<TokenId>(tokens.size())});
  } else {
    for (const io::Json member : source.members())
      tokens.push_back({member.name(), token_id(member)});
  }
  return tokens;
}

TokenId Vocabulary::require(std::string_view token, const char* role) const {
  const TokenId id = find(token);
  if (id == kNoToken) io::refuse("its vocabulary lacks \"", token, "\", ", role);
  return id;
}

}  // namespace stw::text
