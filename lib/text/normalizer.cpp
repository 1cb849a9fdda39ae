#include "text/normalizer.hpp"

#include "text/character_map.hpp"
#include "text/pattern.hpp"
#include "text/unicode/unicode.hpp"

namespace stw::text {
namespace {

constexpr size_t kMaxNormalizerSteps = 256;
constexpr size_t kMaxInsertedBytes = 64;
// Of the whole normaliser. The most that Unicode's own forms do is 11.
constexpr size_t kMaxGrowth = 64;

template <unsigned kFlag>
void remove_characters(std::string_view text, Chars& out) {
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    if (!unicode::properties(character).has(kFlag)) out.append(bytes);
  });
}

void clean_as_bert(std::string_view text, Chars& out) {
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    const unicode::Properties found = unicode::properties(character);
    const bool is_layout = character == '\t' || character == '\n' || character == '\r';
    if (character == 0xFFFD || (found.has(unicode::kControl) && !is_layout)) return;
    out.append(found.has(unicode::kSpace) ? " " : bytes);
  });
}

bool is_within(char32_t character, std::initializer_list<std::pair<char32_t, char32_t>> ranges) {
  return std::ranges::any_of(
      ranges, [&](auto range) { return character >= range.first && character <= range.second; });
}

void space_ideographs(std::string_view text, Chars& out) {
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    const bool is_ideograph = character >= 0x3400 && is_within(character, {{0x4E00, 0x9FFF},
                                                                           {0x3400, 0x4DBF},
                                                                           {0xF900, 0xFAFF},
                                                                           {0x20000, 0x2A6DF},
                                                                           {0x2A700, 0x2B81F},
                                                                           {0x2B920, 0x2CEAF},
                                                                           {0x2F800, 0x2FA1F}});
    if (is_ideograph) out.push(' ');
    out.append(bytes);
    if (is_ideograph) out.push(' ');
  });
}

// SentencePiece's cleaning for machine translation.
void clean_as_nmt(std::string_view text, Chars& out) {
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    if (is_within(character,
                  {{1, 8}, {0xB, 0xB}, {0xE, 0x1F}, {0x7F, 0x7F}, {0x8F, 0x8F}, {0x9F, 0x9F}}))
      return;
    const bool is_blank = is_within(character, {{9, 0xD},
                                                {0x1680, 0x1680},
                                                {0x200B, 0x200F},
                                                {0x2028, 0x2029},
                                                {0x2581, 0x2581},
                                                {0xFEFF, 0xFEFF},
                                                {0xFFFD, 0xFFFD}});
    out.append(is_blank ? " " : bytes);
  });
}

std::string inserted_text(io::Json source) {
  if (source.text().size() > kMaxInsertedBytes)
    io::refuse("a normaliser's \"", source.name(), "\" has more than ", kMaxInsertedBytes,
               " bytes");
  return std::string(source.text());
}

}  // namespace

Normalizer::Normalizer(io::Json source, const NormalizerOverrides& overrides) {
  if (overrides.lowercase_first) add_by_character(unicode::lowercase);
  if (source) add(source, overrides.bert);
  table_.fill(kNotTabled);
  Scratch scratch;
  for (unsigned char byte = 0; byte < kNotTabled; ++byte) {
    scratch.current.clear();
    scratch.current.push(static_cast<char>(byte));
    run(0, tabled_, scratch);
    // A carriage return is one grapheme with the line feed after it.
    if (scratch.current.size() == 1 && byte != '\r') table_[byte] = scratch.current[0];
  }
}

void Normalizer::add(io::Json source, io::Json bert_settings) {
  const std::string_view type = source["type"].text();
  if (type == "Sequence") {
    for (const io::Json part : source["normalizers"].items()) add(part, bert_settings);
  } else if (type == "BertNormalizer") {
    add_bert(source, bert_settings);
  } else if (type == "Lowercase") {
    add_by_character(unicode::lowercase);
  } else if (type == "NFD" || type == "NFKD" || type == "NFC" || type == "NFKC") {
    add_by_character([compatibility = type[2] == 'K'](std::string_view text, Chars& out) {
      unicode::decompose(text, compatibility, out);
    });
    if (type.ends_with('C')) add_by_character(unicode::compose);
  } else if (type == "StripAccents" || type == "Nmt") {
    add_by_character(type == "Nmt" ? clean_as_nmt : remove_characters<unicode::kMark>);
  } else if (type == "Precompiled") {
    add_character_map(source);
  } else if (type == "Replace") {
    add_replace(source);
  } else if (type == "Prepend") {
    steps_.emplace_back([prefix = inserted_text(source["prepend"])](auto text, Scratch& scratch) {
      scratch.next.append(prefix);
      scratch.next.append(text);
      if (scratch.head > 0) scratch.head += prefix.size();
      return !text.empty();
    });
  } else if (type == "Strip") {
    add_strip(source);
  } else {
    io::refuse("Strewn lacks the normaliser ", type);
  }
  if (steps_.size() > kMaxNormalizerSteps)
    io::refuse("its normaliser has more than ", kMaxNormalizerSteps, " steps");
}

void Normalizer::add_bert(io::Json source, io::Json settings) {
  const auto flag = [&](const char* own, const char* other, bool usual) {
    return (settings[other].exists() ? settings[other] : source[own]).flag_or(usual);
  };
  const bool lowercase = flag("lowercase", "do_lower_case", true);
  if (source["clean_text"].flag_or(true)) add_by_character(clean_as_bert);
  if (flag("handle_chinese_chars", "tokenize_chinese_chars", true))
    add_by_character(space_ideographs);
  if (flag("strip_accents", "strip_accents", lowercase)) {
    add_by_character([](auto text, Chars& out) { unicode::decompose(text, false, out); });
    add_by_character(remove_characters<unicode::kAccent>);
  }
  if (lowercase) add_by_character(unicode::lowercase);
}

void Normalizer::add_strip(io::Json source) {
  const bool left = source["strip_left"].flag_or(true), right = source["strip_right"].flag_or(true);
  steps_.emplace_back([left, right](std::string_view text, Scratch& scratch) {
    const std::string_view rest = left ? unicode::without_leading_spaces(text) : text;
    scratch.head -= std::min(scratch.head, text.size() - rest.size());
    scratch.next.append(right ? unicode::without_trailing_spaces(rest) : rest);
    return true;
  });
}

void Normalizer::add_replace(io::Json source) {
  steps_.emplace_back(
      [pattern = Pattern(source["pattern"]), content = inserted_text(source["content"])](
          std::string_view text, Scratch& scratch) {
        pattern.find_all(text, scratch.matches);
        if (scratch.matches.size() == 0) return false;
        const size_t head = scratch.head;
        size_t done = 0;
        const auto keep_until = [&](size_t end) {
          if (done <= head) scratch.head = scratch.next.size() + std::min(end, head) - done;
          scratch.next.append(text.substr(done, end - done));
        };
        for (const Span match : scratch.matches) {
          keep_until(match.start);
          scratch.next.append(content);
          done = match.end;
        }
        keep_until(text.size());
        return true;
      });
}

void Normalizer::add_character_map(io::Json source) {
  if (tabled_ == steps_.size()) ++tabled_;
  steps_.emplace_back([map = CharacterMap(source["precompiled_charsmap"].text())](
                          std::string_view text, Scratch& scratch) {
    const size_t head = map.apply(text, scratch.next);
    if (scratch.head > 0) scratch.head = head;
    return true;
  });
}

void Normalizer::add_by_character(Rewrite rewrite) {
  if (tabled_ == steps_.size()) ++tabled_;
  steps_.emplace_back([rewrite = std::move(rewrite)](std::string_view text, Scratch& scratch) {
    if (scratch.head > 0) {
      rewrite(text.substr(0, scratch.head), scratch.next);
      scratch.head = scratch.next.size();
      scratch.next.clear();
    }
    rewrite(text, scratch.next);
    // The head may have been composed with the marks after it.
    while (scratch.head < scratch.next.size() && is_continuation(scratch.next[scratch.head]))
      ++scratch.head;
    return true;
  });
}

void Normalizer::run(size_t first, size_t last, Scratch& scratch) const {
  const uint64_t limit = kMaxGrowth * (uint64_t{scratch.current.size()} + kMaxInsertedBytes);
  for (size_t step = first; step < last; ++step) {
    scratch.next.clear();
    if (steps_[step](scratch.current.view(), scratch)) std::swap(scratch.current, scratch.next);
    if (scratch.current.size() > limit)
      fail(STW_ERROR_FORMAT, "", "the normaliser makes a text over ", kMaxGrowth, " times as long");
  }
}

// Says whether the table had every byte.
bool Normalizer::look_up(std::string_view text, Chars& out) const {
  char* end = out.room(text.size());
  unsigned seen = 0;
#pragma GCC unroll 4
  for (const char byte : text) {
    const unsigned char found = table_[static_cast<unsigned char>(byte)];
    seen |= found;
    *end++ = static_cast<char>(found);
  }
  if ((seen & kNotTabled) == 0) out.end_at(end);
  return (seen & kNotTabled) == 0;
}

std::string_view Normalizer::apply(std::string_view text, Scratch& scratch) const {
  scratch.current.clear();
  const bool was_tabled = tabled_ > 0 && look_up(text, scratch.current);
  if (!was_tabled) scratch.current.append(text);
  run(was_tabled ? tabled_ : 0, steps_.size(), scratch);
  return scratch.current.view();
}

}  // namespace stw::text
