// What tokenizers need to know of a character.
#pragma once

#include <cstdint>
#include <string_view>

namespace stw::text::unicode {

// The general categories, two letters each. A category is its place here.
constexpr std::string_view kCategoryNames =
    "CnLuLlLtLmLoMnMcMeNdNlNoPcPdPsPePiPfPoSmScSkSoZsZlZpCcCfCsCo";

// A bit for each category whose name starts with `name`, such as "L" or "Lu".
constexpr uint32_t categories(std::string_view name) {
  uint32_t bits = 0;
  for (size_t i = 0; !name.empty() && 2 * i < kCategoryNames.size(); ++i) {
    if (kCategoryNames.substr(2 * i, 2).starts_with(name)) bits |= uint32_t{1} << i;
  }
  return bits;
}

enum Flag : uint32_t {
  kSpace = 1 << 0,        // White_Space
  kWord = 1 << 1,         // \w
  kNumeric = 1 << 2,      // in a category N
  kPunctuation = 1 << 3,  // as BERT has it: in a category P, or any ASCII symbol
  kControl = 1 << 4,      // as BERT has it: in Cc, Cf or Co
  kAccent = 1 << 5,       // as BERT has it: in Mn
  kMark = 1 << 6,         // in a category M
  kHasLowercase = 1 << 7,
  kHasCanonical = 1 << 8,      // decomposition
  kHasCompatibility = 1 << 9,  // decomposition, which differs from the canonical one
  kComposes = 1 << 10,         // with a character before it
  // For the boundaries of grapheme clusters.
  kBreaks = 1 << 11,
  kExtends = 1 << 12,
  kPrepends = 1 << 13,
  kPictographic = 1 << 14,
  // For hashed features, which keep to Unicode 15.0.
  kHasFolding = 1 << 15,  // other than the lowercase of its compatibility decomposition
  kAfter15 = 1 << 16,
};

struct Properties {
  uint32_t flags;
  uint8_t category;
  uint8_t combining_class;     // in Unicode 9.0
  uint8_t combining_class_15;  // in Unicode 15.0

  bool has(unsigned flag) const { return (flags & flag) != 0; }
  bool is_in(uint32_t category_bits) const { return (category_bits >> category & 1) != 0; }
  bool operator==(const Properties&) const = default;
};

// The tables share equal blocks of this many characters.
constexpr char32_t kBlockSize = 128;

// Hangul syllables decompose by arithmetic, so the tables leave them out.
constexpr char32_t kFirstSyllable = 0xAC00, kSyllables = 11172;
constexpr char32_t kFirstLead = 0x1100, kLeads = 19;
constexpr char32_t kFirstVowel = 0x1161, kVowels = 21;
constexpr char32_t kNoTail = 0x11A7, kTails = 28;

}  // namespace stw::text::unicode
