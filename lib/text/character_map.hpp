// The normaliser that a SentencePiece model carries, which tokenizer.json calls Precompiled.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "text/buffer.hpp"

namespace stw::text {

class CharacterMap {
 public:
  // Its bytes are the size of a trie, the trie as Darts lays it out, and the replacements, each
  // ended by a zero byte.
  explicit CharacterMap(std::string_view base64);

  // Writes the normalised text to an empty buffer. Gives the size of its head (normalizer.hpp).
  size_t apply(std::string_view text, Chars& out) const;

 private:
  std::optional<std::string_view> replacement(std::string_view text) const;

  std::vector<uint32_t> units_;
  std::string replacements_;
};

}  // namespace stw::text
