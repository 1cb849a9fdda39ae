#include "text/feature_hasher.hpp"

#include <algorithm>
#include <array>

#include "keys/key_set.hpp"
#include "text/unicode/unicode.hpp"

namespace stw::text {
namespace {

// A word's hash has the seed 0, and a pair's has the first word's hash.
constexpr uint64_t kPieceSeed = 1, kTextStartSeed = 2;
constexpr size_t kFeaturesAtOnce = 1024;

enum class Role : uint8_t {
  kGap,
  kLetter,  // joins the letters beside it
  kMark,    // joins whatever it follows
  kAlone,
  kQuote,  // a typographic quotation mark, which stands for the plain one
};

constexpr std::pair<char32_t, char32_t> kUnspacedScripts[] = {
    {0x0E00, 0x109F},    // Thai, Lao, Tibetan, Myanmar
    {0x1780, 0x17FF},    // Khmer
    {0x1950, 0x1AAF},    // the Tai scripts, Buginese
    {0x1B00, 0x1B7F},    // Balinese
    {0x2E80, 0x312F},    // Han radicals, kana, Bopomofo
    {0x3190, 0xA4CF},    // Han, Yi
    {0xA980, 0xAADF},    // Javanese, more Myanmar and Tai
    {0xF900, 0xFAFF},    // more Han
    {0x1B000, 0x1B16F},  // more kana
    {0x20000, 0x3FFFF},  // more Han
};

// Of folded text, which has no capitals.
constexpr auto kAsciiRoles = [] {
  std::array<Role, 128> roles{};
  for (char code = '!'; code <= '~'; ++code) {
    const bool joins = (code >= 'a' && code <= 'z') || (code >= '0' && code <= '9');
    roles[code] = joins ? Role::kLetter : Role::kAlone;
  }
  return roles;
}();

Role unicode_role(char32_t character) {
  constexpr uint32_t kLetters = unicode::categories("L") | unicode::categories("N");
  constexpr uint32_t kMarks = unicode::categories("M"), kGaps = unicode::categories("Z");
  if (character >= U'\u201C' && character <= U'\u201E') return Role::kQuote;
  const unicode::Properties found = unicode::properties(character);
  if (found.has(unicode::kAfter15)) return Role::kAlone;
  if (found.is_in(kMarks)) return Role::kMark;
  if (!found.is_in(kLetters)) return found.is_in(kGaps) ? Role::kGap : Role::kAlone;
  for (const auto& [first, last] : kUnspacedScripts) {
    if (character <= last) return character < first ? Role::kLetter : Role::kAlone;
  }
  return Role::kLetter;
}

// Gives the role of the character at `place`, and moves past it.
[[gnu::always_inline]] inline Role next_role(std::string_view text, size_t& place) {
  const char32_t character = next_character(text, place);
  return character < kAsciiRoles.size() ? kAsciiRoles[character] : unicode_role(character);
}

// Removes the first word from the text. It is empty if there is none.
std::string_view take_word(std::string_view& text) {
  size_t start = 0, end = 0;
  Role first = Role::kGap;
  while (first == Role::kGap) {
    start = end;
    if (end == text.size()) break;
    first = next_role(text, end);
  }
  for (size_t after = end; end < text.size(); end = after) {
    const Role next = next_role(text, after);
    if (next == Role::kLetter ? first != Role::kLetter : next != Role::kMark) break;
  }
  const std::string_view word(text.data() + start, end - start);
  text.remove_prefix(end);
  return first == Role::kQuote ? "\"" : word;
}

uint64_t hash_of(std::string_view bytes, uint64_t seed) {
  return keys::checksum(bytes.data(), std::ssize(bytes), seed);
}

Feature as_feature(uint64_t hash, FeatureKind kind) { return (hash & ~uint64_t{3}) | kind; }

}  // namespace

void FeatureHasher::start(std::string_view text) {
  folded_.clear();
  char* end = folded_.room(text.size());
  char all_bits = 0;
  for (const char byte : text) {
    all_bits |= byte;
    *end++ = byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
  }
  if (is_ascii(all_bits)) {
    folded_.end_at(end);
  } else {
    unicode::fold(text, folded_);
  }
  rest_ = folded_.view();
  previous_word_ = set_.ends ? kTextStartSeed : 0;
  piece_length_ = SIZE_MAX;
}

std::span<const Feature> FeatureHasher::next() {
  features_.clear();
  while (features_.size() < kFeaturesAtOnce) {
    if (piece_length_ <= set_.longest_piece) {
      add_pieces();
    } else if (const std::string_view word = take_word(rest_); !word.empty()) {
      add_word(word);
    } else {
      if (set_.ends && previous_word_ != 0) add("", previous_word_, kPairFeature);
      previous_word_ = 0;
      break;
    }
  }
  return {features_.begin(), features_.size()};
}

void FeatureHasher::add(std::string_view bytes, uint64_t seed, FeatureKind kind) {
  features_.push(as_feature(hash_of(bytes, seed), kind));
}

void FeatureHasher::add_word(std::string_view word) {
  const uint64_t hash = hash_of(word, 0);
  features_.push(as_feature(hash, kWordFeature));
  if (previous_word_ != 0) add(word, previous_word_, kPairFeature);
  previous_word_ = hash;
  if (set_.shortest_piece > set_.longest_piece) return;
  marked_word_.clear();
  marked_word_.push('<');
  marked_word_.append(word);
  marked_word_.push('>');
  piece_length_ = set_.shortest_piece;
  piece_start_ = piece_end_ = 0;
}

// Slides a window of the present length along the word, to its end or until there are enough.
void FeatureHasher::add_pieces() {
  const std::string_view word = marked_word_.view();
  size_t start = piece_start_, end = piece_end_;
  if (end == 0) {
    for (size_t length = 1; length < piece_length_ && end < word.size(); ++length)
      end += character_size(word[end]);
  }
  while (end < word.size() && features_.size() < kFeaturesAtOnce) {
    end += character_size(word[end]);
    add({word.data() + start, end - start}, kPieceSeed, kPieceFeature);
    start += character_size(word[start]);
  }
  if (end == word.size()) {
    ++piece_length_;
    start = end = 0;
  }
  piece_start_ = start;
  piece_end_ = end;
}

}  // namespace stw::text
