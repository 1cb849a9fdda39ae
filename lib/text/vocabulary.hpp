// A tokenizer's tokens and their ids.
#pragma once

#include <span>
#include <string>

#include "io/json.hpp"
#include "text/buffer.hpp"
#include "text/trie.hpp"

namespace stw::text {

// It bounds the work at each place in a text.
constexpr size_t kMaxTokenBytes = 1024;
void require_token_size(std::string_view token);

class Vocabulary {
 public:
  // Copies the tokens. Refuses one that is too long.
  explicit Vocabulary(std::vector<Trie::Entry> tokens);
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;

  // Those of a model's "vocab": an object of ids, or a list of tokens with their scores.
  static std::vector<Trie::Entry> tokens_in(io::Json source);

  std::span<const Trie::Entry> tokens() const { return tokens_; }
  const Trie& trie() const { return trie_; }
  // kNoToken if it lacks it.
  TokenId find(std::string_view token) const { return trie_.find(token); }
  // Refuses a token that it lacks. `role` is for the message.
  TokenId require(std::string_view token, const char* role) const;

 private:
  std::string bytes_;
  std::vector<Trie::Entry> tokens_;
  Trie trie_;
};

inline TokenId token_id(io::Json source) {
  return static_cast<TokenId>(source.integer(0, kMaxTokenId));
}

}  // namespace stw::text
