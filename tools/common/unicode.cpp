#include "unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace tools {
namespace {

constexpr size_t kExcerptBytes = 40;

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

// Without an early exit, so that the compiler vectorises it.
bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

// Also vectorised.
bool is_tidy_ascii(std::string_view text) {
  if (text.empty() || text.front() <= ' ' || text.front() > '~' || text.back() == ' ') return false;
  unsigned char faults = 0;
  for (size_t at = 1; at < text.size(); ++at) {
    faults |= (text[at] < ' ') | (text[at] > '~') | ((text[at] == ' ') & (text[at - 1] == ' '));
  }
  return faults == 0;
}

std::string normalize(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto size =
      utf8proc_map(bytes_of(text), std::ssize(text), &result,
                   static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  if (size < 0) throw std::runtime_error(utf8proc_errmsg(size));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  return {result, result + size};
}

bool is_space_or_control(char32_t code) {
  const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC;
}

}  // namespace

size_t find_invalid_utf8(std::string_view text) {
  if (is_ascii(text)) return text.find('\0');
  for (size_t at = 0; at < text.size();) {
    utf8proc_int32_t code = static_cast<unsigned char>(text[at]);
    const auto rest = text.substr(at);
    const auto bytes = code < 0x80 ? 1 : utf8proc_iterate(bytes_of(rest), std::ssize(rest), &code);
    if (code <= 0) return at;
    at += static_cast<size_t>(bytes);
  }
  return std::string_view::npos;
}

void fold(std::string_view text, std::string& folded) {
  if (!is_ascii(text)) {
    folded = normalize(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE | UTF8PROC_LUMP);
    return;
  }
  folded.resize(text.size());
  std::ranges::transform(text, folded.begin(), [](char byte) {
    return static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
  });
}

std::string tidy(std::string_view text) {
  if (is_tidy_ascii(text)) return std::string(text);
  std::string line;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!is_space_or_control(character.code)) {
      line += text.substr(0, character.bytes);
    } else if (!line.empty() && line.back() != ' ') {
      line += ' ';
    }
    text.remove_prefix(character.bytes);
  }
  if (line.ends_with(' ')) line.pop_back();
  return is_ascii(line) ? line : normalize(line, 0);
}

std::string name_key(std::string_view name) {
  std::string folded;
  fold(name, folded);
  return tidy(folded);
}

bool is_blank(std::string_view text) {
  const bool starts_visible = !text.empty() && text[0] > ' ' && text[0] <= '~';
  return !starts_visible && name_key(text).empty();
}

std::string excerpt(std::string_view text) {
  size_t end = std::min(text.size(), kExcerptBytes);
  while (end < text.size() && !starts_character(text[end])) ++end;
  return '"' + tidy(text.substr(0, end)) + (end < text.size() ? "...\"" : "\"");
}

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(bytes_of(text), std::ssize(text), &code);
  if (bytes < 0) throw std::runtime_error(utf8proc_errmsg(bytes));
  return {static_cast<char32_t>(code), static_cast<size_t>(bytes)};
}

}  // namespace tools
