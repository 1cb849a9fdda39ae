// UTF-8 text as people type it, through utf8proc.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tools {

// The position of the first byte that is not UTF-8 text (a zero byte is not), or npos.
// The functions below take only text that has passed this check.
size_t find_invalid_utf8(std::string_view text);

// Writes the form in which spellings of one text agree: NFKC, case-folded, with invisible
// characters removed and typographic dashes and apostrophes made plain.
void fold(std::string_view text, std::string& folded);

// The text on one line: NFC, trimmed, with one space for each run of spaces or control characters.
std::string tidy(std::string_view text);

// What two names share if they differ only in spacing, letter case or Unicode form.
std::string name_key(std::string_view name);

// Whether nothing in it is visible.
bool is_blank(std::string_view text);

// The start of a text, tidied and in quotation marks, for a message.
std::string excerpt(std::string_view text);

// Any bytes, with "?" for each control character, so that a message cannot steer the terminal.
inline std::string printable(std::string message) {
  for (size_t at = 0; at < message.size(); ++at) {
    const auto byte = static_cast<unsigned char>(message[at]);
    const bool is_wide = byte == 0xC2 && (message[at + 1] & 0xE0) == 0x80;  // U+0080 to U+009F
    if (is_wide || byte < ' ' || byte == 0x7F) message.replace(at, is_wide ? 2 : 1, "?");
  }
  return message;
}

struct Character {
  char32_t code;
  size_t bytes;
};

// The first character of a text that is not empty.
Character first_character(std::string_view text);

inline bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) != 0x80;
}

}  // namespace tools
