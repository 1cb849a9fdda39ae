#include "words.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "unicode.hpp"

namespace classifier {
namespace {

enum class Role : uint8_t {
  kGap,
  kLetter,  // joins the letters beside it
  kMark,    // joins whatever it follows
  kAlone,
  kQuote,  // any typographic quotation mark, which stands for the plain one
};

struct Block {
  char32_t first;
  char32_t last;
};

constexpr std::array<Block, 10> kUnspacedScripts{{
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
}};

constexpr auto kAsciiRoles = [] {
  std::array<Role, 128> roles{};
  for (char code = '!'; code <= '~'; ++code) {
    const bool is_letter = (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z');
    roles[code] = is_letter || (code >= '0' && code <= '9') ? Role::kLetter : Role::kAlone;
  }
  return roles;
}();

Role unicode_role(char32_t code) {
  if (code == U'\u201C' || code == U'\u201D' || code == U'\u201E') return Role::kQuote;
  switch (utf8proc_category_string(static_cast<utf8proc_int32_t>(code))[0]) {
    case 'L':
    case 'N': {
      const auto holds = [&](Block block) { return block.first <= code && code <= block.last; };
      return std::ranges::any_of(kUnspacedScripts, holds) ? Role::kAlone : Role::kLetter;
    }
    case 'M':
      return Role::kMark;
    case 'Z':
      return Role::kGap;
    default:
      return Role::kAlone;
  }
}

struct Step {
  Role role;
  size_t bytes;
};

inline Step step_at(std::string_view text, size_t at) {
  const auto byte = static_cast<unsigned char>(text[at]);
  if (byte < kAsciiRoles.size()) return {kAsciiRoles[byte], 1};
  const tools::Character character = tools::first_character(text.substr(at));
  return {unicode_role(character.code), character.bytes};
}

}  // namespace

std::string_view take_word(std::string_view& text) {
  Step first{Role::kGap, 0};
  while (first.role == Role::kGap) {
    text.remove_prefix(first.bytes);
    if (text.empty()) return {};
    first = step_at(text, 0);
  }
  size_t end = first.bytes;
  while (end < text.size()) {
    const Step next = step_at(text, end);
    const bool joins =
        next.role == Role::kLetter ? first.role == Role::kLetter : next.role == Role::kMark;
    if (!joins) break;
    end += next.bytes;
  }
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(end);
  return first.role == Role::kQuote ? "\"" : word;
}

}  // namespace classifier
