// Unicode's properties and mappings, as the `tokenizers` package has them. The build writes the
// tables from utf8proc (generate.cpp), so that the library carries only what it uses.
#pragma once

#include "text/unicode/properties.hpp"
#include "text/utf8.hpp"

namespace stw::text::unicode {

extern const Properties kProperties[];
extern const uint16_t kBlockOf[];
extern const uint8_t kBlocks[];

inline Properties properties(char32_t character) {
  const size_t block = kBlockOf[character / kBlockSize];
  return kProperties[kBlocks[block * kBlockSize + character % kBlockSize]];
}

std::string_view without_leading_spaces(std::string_view text);
std::string_view without_trailing_spaces(std::string_view text);

// Each of these appends to `out`.

// Character by character, so a final sigma is like any other.
void lowercase(std::string_view text, Chars& out);
// To NFD, or with `compatibility` to NFKD.
void decompose(std::string_view text, bool compatibility, Chars& out);
// From NFD to NFC, or from NFKD to NFKC.
void compose(std::string_view text, Chars& out);
// To the form in which hashed features compare texts: NFKC with case folding, in Unicode 15.0.
// Invisible characters go, and typographic spaces, dashes and apostrophes become ASCII.
void fold(std::string_view text, Chars& out);

// Where the grapheme cluster that starts at `start` ends. It leaves out the rules for Hangul and
// for flags, which only join what is already six bytes long.
size_t grapheme_end(std::string_view text, size_t start);

}  // namespace stw::text::unicode
