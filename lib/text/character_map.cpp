#include "text/character_map.hpp"

#include "io/source.hpp"
#include "text/unicode/unicode.hpp"

namespace stw::text {
namespace {

constexpr size_t kMaxReplacementBytes = 256;

[[noreturn]] void refuse_map() { io::refuse("its precompiled_charsmap is damaged"); }

std::string from_base64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char character : text.substr(0, text.find_last_not_of('=') + 1)) {
    const size_t digit = kDigits.find(character);
    if (digit == std::string_view::npos) refuse_map();
    bits = bits << 6 | static_cast<uint32_t>(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

// The fields of a unit of the trie.
uint32_t unit_label(uint32_t unit) { return unit & 0x800000FF; }
uint32_t unit_offset(uint32_t unit) { return (unit >> 10) << ((unit & 0x200) >> 6); }
uint32_t unit_value(uint32_t unit) { return unit & 0x7FFFFFFF; }
bool unit_ends_key(uint32_t unit) { return (unit & 0x100) != 0; }

}  // namespace

CharacterMap::CharacterMap(std::string_view base64) {
  const std::string bytes = from_base64(base64);
  uint32_t trie_bytes = 0;
  if (bytes.size() < sizeof trie_bytes) refuse_map();
  std::memcpy(&trie_bytes, bytes.data(), sizeof trie_bytes);
  if (trie_bytes == 0 || trie_bytes % 4 != 0 || trie_bytes > bytes.size() - sizeof trie_bytes)
    refuse_map();
  units_.resize(trie_bytes / 4);
  std::memcpy(units_.data(), bytes.data() + sizeof trie_bytes, trie_bytes);
  replacements_ = bytes.substr(sizeof trie_bytes + trie_bytes);
  if (valid_prefix(replacements_) < replacements_.size()) refuse_map();
}

// That of the shortest key which starts the text.
std::optional<std::string_view> CharacterMap::replacement(std::string_view text) const {
  uint32_t place = unit_offset(units_[0]);
  for (const unsigned char byte : text) {
    place ^= byte;
    if (byte == 0 || place >= units_.size() || unit_label(units_[place]) != byte) break;
    const uint32_t unit = units_[place];
    place ^= unit_offset(unit);
    if (!unit_ends_key(unit)) continue;
    const size_t start = place < units_.size() ? unit_value(units_[place]) : SIZE_MAX;
    if (start >= replacements_.size() || is_continuation(replacements_[start])) refuse_map();
    const std::string_view found = replacements_.c_str() + start;
    if (found.size() > kMaxReplacementBytes) refuse_map();
    return found;
  }
  return std::nullopt;
}

// SentencePiece replaces the longest key at each place. `tokenizers`, whose ids these must be,
// replaces a grapheme of under six bytes as a whole, and the characters of a longer one singly.
size_t CharacterMap::apply(std::string_view text, Chars& out) const {
  size_t head = 0;
  // The first result counts as the first character's, even if that was removed.
  const auto add = [&](std::string_view from, std::string_view to) {
    if (head == 0 && !to.empty())
      head = count_characters(from) == 1 ? to.size() : character_size(to[0]);
    out.append(to);
  };
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = unicode::grapheme_end(text, start);
    const std::string_view grapheme = text.substr(start, end - start);
    const auto whole = grapheme.size() < 6 ? replacement(grapheme) : std::nullopt;
    if (whole || grapheme.size() == character_size(grapheme[0])) {
      add(grapheme, whole.value_or(grapheme));
      continue;
    }
    for_each_character(grapheme, [&](char32_t /*character*/, std::string_view bytes) {
      add(bytes, replacement(bytes).value_or(bytes));
    });
  }
  return head;
}

}  // namespace stw::text
