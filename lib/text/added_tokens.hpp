// The "added_tokens" of a tokenizer.json, such as [MASK]. They are cut out of a text before the
// pre-tokenizer and the model see it.
#pragma once

#include "text/unicode/unicode.hpp"
#include "text/vocabulary.hpp"

namespace stw::text {

struct AddedToken {
  std::string text;
  TokenId id;
  bool single_word;     // it does not count inside a word
  bool lstrip, rstrip;  // it takes the white space on that side with it
  bool normalized;      // it is looked for in the normalised text
};

// An added token has the model's id for it, or else the next one after the model's.
std::vector<AddedToken> read_added_tokens(io::Json source, const Vocabulary& vocabulary);

class AddedTokenFinder {
 public:
  explicit AddedTokenFinder(std::vector<AddedToken> tokens = {});

  // Appends the tokens' ids, and in order with that calls `rest(piece)` for the text between them.
  template <class Rest>
  void split(std::string_view text, Ids& ids, const Rest& rest) const {
    size_t done = 0;
    for (size_t place = next_start(text, 0); place < text.size(); place = next_start(text, place)) {
      const Trie::Match match = trie_.longest_prefix(text.substr(place));
      const size_t start = std::exchange(place, place + std::max<size_t>(match.size, 1));
      if (match.size == 0) continue;
      const AddedToken& token = tokens_[match.value];
      if (token.single_word && touches_word(text, start, place)) continue;
      std::string_view before = text.substr(done, std::max(start, done) - done);
      if (token.lstrip) before = unicode::without_trailing_spaces(before);
      if (!before.empty()) rest(before);
      ids.push(token.id);
      done = token.rstrip
                 ? text.size() -
                       unicode::without_leading_spaces(text.substr(std::max(place, done))).size()
                 : place;
    }
    if (done < text.size()) rest(text.substr(done));
  }

 private:
  // The first place from `from` on where a token may start, or one past the text.
  size_t next_start(std::string_view text, size_t from) const {
    if (first_bytes_.size() <= 1)
      return tokens_.empty() ? text.size() : text.find(first_bytes_[0], from);
    while (from < text.size() && !starts_token_[static_cast<unsigned char>(text[from])]) ++from;
    return from;
  }
  static bool touches_word(std::string_view text, size_t start, size_t end);

  std::vector<AddedToken> tokens_;
  Trie trie_;  // to places in `tokens_`
  std::string first_bytes_;
  bool starts_token_[256] = {};
};

}  // namespace stw::text
