#include "text/unicode/unicode.hpp"

#include <algorithm>
#include <vector>

#include "text/trie.hpp"

namespace stw::text::unicode {

#include "unicode_tables.inc"

namespace {

// One of the generated lists of keys and values, each ended by a zero byte.
class Mapping {
 public:
  explicit Mapping(const char* list) : list_(list), index_(entries_of(list)) {}

  // Empty if the key has no value.
  std::string_view operator[](std::string_view key) const {
    const int32_t start = index_.find(key);
    return start < 0 ? "" : list_ + start;
  }

 private:
  static std::vector<Trie::Entry> entries_of(const char* list) {
    std::vector<Trie::Entry> entries;
    for (const char* key = list; *key != 0;) {
      const char* value = key + std::strlen(key) + 1;
      entries.push_back({key, static_cast<int32_t>(value - list)});
      key = value + std::strlen(value) + 1;
    }
    return entries;
  }

  const char* list_;
  Trie index_;
};

// Indexed at first use, and never destroyed, since other threads may tokenize as the process ends.
template <const char* kList>
const Mapping& mapping() {
  static const Mapping& indexed = *new Mapping(kList);
  return indexed;
}

void decompose_syllable(char32_t syllable, Chars& out) {
  const char32_t number = syllable - kFirstSyllable;
  append_character(kFirstLead + number / (kVowels * kTails), out);
  append_character(kFirstVowel + number / kTails % kVowels, out);
  if (number % kTails != 0) append_character(kNoTail + number % kTails, out);
}

// Of one character that is no Hangul syllable.
std::string_view decomposition(std::string_view bytes, Properties found, bool compatibility) {
  if (compatibility && found.has(kHasCompatibility)) return mapping<kCompatibility>()[bytes];
  return found.has(kHasCanonical) ? mapping<kCanonical>()[bytes] : bytes;
}

// Which version of Unicode to take the classes from.
using CombiningClass = uint8_t Properties::*;

// Sorts each run of combining marks by class, from `start` on.
void order_marks(CombiningClass combining_class, Chars& text, size_t start) {
  std::vector<uint64_t> marks;  // the class, then the place in the run, then the character
  const auto sort_run = [&](size_t end) {
    if (!std::ranges::is_sorted(marks)) {
      std::ranges::sort(marks);
      Chars sorted;
      for (const uint64_t mark : marks) append_character(mark & 0x1FFFFF, sorted);
      std::ranges::copy(sorted, text.begin() + end - sorted.size());
    }
    marks.clear();
  };
  for (size_t place = start; place < text.size();) {
    const size_t before = place;
    const char32_t character = next_character(text.view(), place);
    const uint64_t order = properties(character).*combining_class;
    if (order == 0) {
      sort_run(before);
    } else {
      marks.push_back(order << 56 | uint64_t{marks.size()} << 21 | character);
    }
  }
  sort_run(text.size());
}

// The character that the two compose to, or 0.
char32_t composite(char32_t first, char32_t second, Chars& scratch) {
  if (first - kFirstLead < kLeads && second - kFirstVowel < kVowels)
    return kFirstSyllable + ((first - kFirstLead) * kVowels + second - kFirstVowel) * kTails;
  if (first - kFirstSyllable < kSyllables && second - kNoTail < kTails)
    return (first - kFirstSyllable) % kTails == 0 ? first + second - kNoTail : 0;
  scratch.clear();
  append_character(first, scratch);
  append_character(second, scratch);
  const std::string_view found = mapping<kCompositions>()[scratch.view()];
  size_t place = 0;
  return found.empty() ? 0 : next_character(found, place);
}

void compose_by(CombiningClass combining_class, std::string_view text, Chars& out) {
  constexpr char32_t kNoStarter = 0;
  char32_t starter = kNoStarter;
  int last_class = -1;  // of the marks since the starter that did not compose with it
  Chars marks, scratch;
  const auto flush = [&] {
    if (starter != kNoStarter) append_character(starter, out);
    out.append(marks.view());
    marks.clear();
  };
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    const Properties found = properties(character);
    const bool may_compose = found.has(kComposes) && last_class < found.*combining_class;
    if (const char32_t both = may_compose ? composite(starter, character, scratch) : 0) {
      starter = both;
    } else if (found.*combining_class != 0) {
      marks.append(bytes);
      last_class = found.*combining_class;
    } else {
      flush();
      starter = character;
      last_class = -1;
      if (character == kNoStarter) out.push(0);
    }
  });
  flush();
}

bool is_indic_linker(char32_t character) {
  constexpr char32_t kLinkers[] = {0x94D, 0x9CD, 0xACD, 0xB4D, 0xC4D, 0xD4D};
  return std::ranges::find(kLinkers, character) != std::end(kLinkers);
}

bool is_indic_letter(char32_t character) {
  constexpr uint32_t kOtherLetters = categories("Lo");
  return character >= 0x900 && character < 0xD80 && properties(character).is_in(kOtherLetters);
}

}  // namespace

std::string_view without_leading_spaces(std::string_view text) {
  for (size_t end = 0; !text.empty() && properties(next_character(text, end)).has(kSpace); end = 0)
    text.remove_prefix(end);
  return text;
}

std::string_view without_trailing_spaces(std::string_view text) {
  for (size_t end = text.size(); end > 0 && properties(previous_character(text, end)).has(kSpace);)
    text = text.substr(0, end);
  return text;
}

void lowercase(std::string_view text, Chars& out) {
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    if (character < 0x80) {
      out.push(static_cast<char>(character - 'A' < 26 ? character | 0x20 : character));
    } else {
      out.append(properties(character).has(kHasLowercase) ? mapping<kLowercase>()[bytes] : bytes);
    }
  });
}

void decompose(std::string_view text, bool compatibility, Chars& out) {
  const size_t start = out.size();
  bool has_own_marks = false;  // those of one character's decomposition are in order already
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    if (character < 0x80) return out.push(bytes[0]);
    if (character - kFirstSyllable < kSyllables) return decompose_syllable(character, out);
    bytes = decomposition(bytes, properties(character), compatibility);
    size_t first = 0;
    has_own_marks |= properties(next_character(bytes, first)).combining_class != 0;
    out.append(bytes);
  });
  if (has_own_marks) order_marks(&Properties::combining_class, out, start);
}

void compose(std::string_view text, Chars& out) {
  compose_by(&Properties::combining_class, text, out);
}

void fold(std::string_view text, Chars& out) {
  Chars parts;
  parts.room(text.size());
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    const Properties found = properties(character);
    if (found.has(kHasFolding)) return parts.append(mapping<kFoldings>()[bytes]);
    if (character - kFirstSyllable < kSyllables) return decompose_syllable(character, parts);
    lowercase(decomposition(bytes, found, true), parts);
  });
  order_marks(&Properties::combining_class_15, parts, 0);
  compose_by(&Properties::combining_class_15, parts.view(), out);
}

size_t grapheme_end(std::string_view text, size_t start) {
  constexpr char32_t kJoiner = 0x200D;
  if (text.substr(start).starts_with("\r\n")) return start + 2;
  size_t end = start;
  char32_t last = next_character(text, end);
  char32_t base = last;
  bool linked = false;
  while (end < text.size() && !properties(last).has(kBreaks)) {
    size_t after = end;
    const char32_t character = next_character(text, after);
    const Properties found = properties(character);
    if (found.has(kExtends)) {
      linked = linked || is_indic_linker(character);
    } else if ((properties(last).has(kPrepends) && !found.has(kBreaks)) ||
               (last == kJoiner && found.has(kPictographic) &&
                properties(base).has(kPictographic)) ||
               (linked && is_indic_letter(base) && is_indic_letter(character))) {
      base = character;
      linked = false;
    } else {
      break;
    }
    last = character;
    end = after;
  }
  return end;
}

}  // namespace stw::text::unicode
