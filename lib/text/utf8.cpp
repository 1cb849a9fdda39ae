#include "text/utf8.hpp"

namespace stw::text {
namespace {

// The size of the character of two or more bytes that starts the text, or 0 if it is not valid.
size_t valid_size(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const size_t size = character_size(text[0]);
  if (first < 0xC2 || first > 0xF4 || size > text.size()) return 0;
  for (size_t i = 1; i < size; ++i) {
    if (!is_continuation(text[i])) return 0;
  }
  size_t place = 0;
  const char32_t character = next_character(text, place);
  if (size == 3) return character >= 0x800 && (character < 0xD800 || character > 0xDFFF) ? 3 : 0;
  return size == 2 || (character >= 0x10000 && character <= 0x10FFFF) ? size : 0;
}

}  // namespace

size_t valid_prefix(std::string_view text) {
  size_t place = 0;
  while (place < text.size()) {
    uint64_t eight[2];
    if (text.size() - place >= sizeof eight) {
      std::memcpy(eight, text.data() + place, sizeof eight);
      if (((eight[0] | eight[1]) & 0x8080808080808080) == 0) {
        place += sizeof eight;
        continue;
      }
    }
    const size_t size = is_ascii(text[place]) ? 1 : valid_size(text.substr(place));
    if (size == 0) break;
    place += size;
  }
  return place;
}

void append_character(char32_t character, Chars& out) {
  if (character < 0x80) return out.push(static_cast<char>(character));
  const int more = 1 + (character >= 0x800 ? 1 : 0) + (character >= 0x10000 ? 1 : 0);
  char* end = out.room(4);
  *end++ = static_cast<char>(0xFF80 >> more | character >> 6 * more);
  for (int i = more - 1; i >= 0; --i)
    *end++ = static_cast<char>(0x80 | (character >> 6 * i & 0x3F));
  out.end_at(end);
}

}  // namespace stw::text
