// UTF-8. But for `valid_prefix`, these take text that is known to be valid.
#pragma once

#include "text/buffer.hpp"

namespace stw::text {

// How many bytes are valid, from the first.
size_t valid_prefix(std::string_view text);

inline bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// Of the character that starts with this byte.
inline size_t character_size(char first) {
  const auto byte = static_cast<unsigned char>(first);
  if (byte < 0xE0) return byte < 0x80 ? 1 : 2;
  return byte < 0xF0 ? 3 : 4;
}

// Gives the character at `place`, and moves past it.
[[gnu::always_inline]] inline char32_t next_character(std::string_view text, size_t& place) {
  const auto first = static_cast<unsigned char>(text[place++]);
  if (first < 0x80) return first;
  const auto more = [&](char32_t high) { return high << 6 | (text[place++] & 0x3F); };
  if (first < 0xE0) return more(first & 0x1F);
  return first < 0xF0 ? more(more(first & 0x0F)) : more(more(more(first & 0x07)));
}

// Gives the character that ends at `place`, and moves to its start.
inline char32_t previous_character(std::string_view text, size_t& place) {
  while (is_continuation(text[--place])) continue;
  size_t start = place;
  return next_character(text, start);
}

inline size_t count_characters(std::string_view text) {
  size_t count = 0;
  for (const char byte : text) count += is_continuation(byte) ? 0 : 1;
  return count;
}

// Calls `use(character, bytes)` for each.
template <class Use>
void for_each_character(std::string_view text, const Use& use) {
  for (size_t place = 0; place < text.size();) {
    const size_t start = place;
    const char32_t character = next_character(text, place);
    use(character, std::string_view(text.data() + start, place - start));
  }
}

void append_character(char32_t character, Chars& out);

}  // namespace stw::text
