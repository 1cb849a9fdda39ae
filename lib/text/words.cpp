#include "text/words.hpp"

#include <array>

#include "text/unicode/unicode.hpp"

namespace stw::text {
namespace {

// A word is a run of characters of one class, but for these.
enum CharacterClass : uint8_t {
  kBlank = 0,  // in no word
  kLetter = 1,
  kSymbol = 2,
  kDigit = 3,
  kAlone = 4,  // a word by itself
};

using Classify = CharacterClass (*)(unicode::Properties);

template <Classify kClassify>
const std::array<CharacterClass, 128> kAsciiClasses = [] {
  std::array<CharacterClass, 128> classes{};
  for (char32_t c = 0; c < classes.size(); ++c) classes[c] = kClassify(unicode::properties(c));
  return classes;
}();

// Gives the class of the character at `place`, and moves past it.
template <Classify kClassify>
unsigned next_class(std::string_view text, size_t& place) {
  if (is_ascii(text[place])) [[likely]]
    return kAsciiClasses<kClassify>[static_cast<unsigned char>(text[place++])];
  return kClassify(unicode::properties(next_character(text, place)));
}

template <Classify kClassify>
void split_by_class(std::string_view text, Spans& words) {
  words.clear();
  Span* word = words.room(text.size());
  unsigned before = kBlank;
  size_t start = 0;
  for (size_t place = 0; place < text.size();) {
    const size_t here = place;
    const unsigned now = next_class<kClassify>(text, place);
    const bool is_boundary = ((now ^ before) | (now & kAlone)) != 0;
    *word = span_of(start, here);
    word += static_cast<int>(is_boundary) & static_cast<int>(before != kBlank);
    start = is_boundary ? here : start;
    before = now;
  }
  *word = span_of(start, text.size());
  words.end_at(word + (before != kBlank ? 1 : 0));
}

CharacterClass space_class(unicode::Properties found) {
  return found.has(unicode::kSpace) ? kBlank : kLetter;
}

CharacterClass bert_class(unicode::Properties found) {
  return found.has(unicode::kPunctuation) ? kAlone : space_class(found);
}

CharacterClass word_class(unicode::Properties found) {
  return found.has(unicode::kSpace | unicode::kWord) ? space_class(found) : kSymbol;
}

CharacterClass gpt2_class(unicode::Properties found) {
  constexpr uint32_t kLetters = unicode::categories("L"), kNumbers = unicode::categories("N");
  if (found.is_in(kLetters) || found.has(unicode::kSpace)) return space_class(found);
  return found.is_in(kNumbers) ? kDigit : kSymbol;
}

// The size of the English ending, such as 'll, that starts the text, or 0.
size_t contraction_size(std::string_view text) {
  for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
    if (text.starts_with(ending)) return ending.size();
  }
  return 0;
}

}  // namespace

void split_at_spaces(std::string_view text, Spans& words) {
  split_by_class<space_class>(text, words);
}

void split_as_bert(std::string_view text, Spans& words) { split_by_class<bert_class>(text, words); }

void split_words_from_symbols(std::string_view text, Spans& words) {
  split_by_class<word_class>(text, words);
}

// Here blanks are words too, but a space goes with the word after it.
void split_as_gpt2(std::string_view text, Spans& words) {
  words.clear();
  Span* word = words.room(text.size());
  size_t start = 0;
  const auto cut = [&](size_t place, bool is_boundary) {
    *word = span_of(start, place);
    word += static_cast<int>(is_boundary) & static_cast<int>(place > start);
    start = is_boundary ? place : start;
  };
  unsigned before = kAlone;
  bool after_space = false;
  for (size_t place = 0; place < text.size();) {
    const size_t here = place;
    const unsigned now = next_class<gpt2_class>(text, place);
    cut(here, (static_cast<int>(now != before) & static_cast<int>(!after_space)) != 0);
    after_space = text[here] == ' ';
    if ((now | before) == kBlank) [[unlikely]] {
      // The last of several blanks leaves them, if a word follows.
      size_t after = place;
      cut(here, place < text.size() && next_class<gpt2_class>(text, after) != kBlank);
    }
    before = now;
    if (text[here] == '\'' && start == here) [[unlikely]] {
      if (const size_t size = contraction_size(text.substr(here))) {
        place = here + size;
        before = kAlone;
      }
    }
  }
  cut(text.size(), true);
  words.end_at(word);
}

}  // namespace stw::text
