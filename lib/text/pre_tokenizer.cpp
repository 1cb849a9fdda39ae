#include "text/pre_tokenizer.hpp"

#include "text/pattern.hpp"
#include "text/unicode/unicode.hpp"
#include "text/words.hpp"

namespace stw::text {
namespace {

constexpr size_t kMaxPreTokenizerSteps = 16;

using Pieces = PreTokenizer::Pieces;

// What becomes of the matches of a delimiter.
enum class Behavior : uint8_t {
  kRemoved,
  kIsolated,
  kMergedWithPrevious,
  kMergedWithNext,
  kContiguous,
};

Behavior behavior_named(std::string_view name) {
  constexpr std::string_view kNames[] = {"Removed", "Isolated", "MergedWithPrevious",
                                         "MergedWithNext", "Contiguous"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) io::refuse("Strewn lacks the split behavior ", name);
  return static_cast<Behavior>(found - kNames);
}

// From `pieces.matches` to `pieces.spans`. With `invert`, the delimiters lie between the matches.
void split_at_matches(Pieces& pieces, Behavior behavior, bool invert = false) {
  Spans& spans = pieces.spans;
  spans.clear();
  bool after_delimiter = false;
  const auto add = [&](Span span, bool is_delimiter) {
    if (span.start == span.end || (is_delimiter && behavior == Behavior::kRemoved)) return;
    const bool joins = is_delimiter == after_delimiter
                           ? behavior == Behavior::kContiguous
                           : behavior == (is_delimiter ? Behavior::kMergedWithPrevious
                                                       : Behavior::kMergedWithNext);
    if (joins && spans.size() > 0) {
      spans[spans.size() - 1].end = span.end;
    } else {
      spans.push(span);
    }
    after_delimiter = is_delimiter;
  };
  uint32_t done = 0;
  for (const Span match : pieces.matches) {
    add({done, match.start}, invert);
    add(match, !invert);
    done = match.end;
  }
  add(span_of(done, pieces.text.size()), invert);
}

PreTokenizer::Step split_at_pattern(Pattern pattern, Behavior behavior, bool invert = false) {
  return [pattern = std::move(pattern), behavior, invert](Pieces& pieces, bool /*is_first*/) {
    pattern.find_all(pieces.text, pieces.matches);
    split_at_matches(pieces, behavior, invert);
  };
}

PreTokenizer::Step split_at_characters(unicode::Flag flag, Behavior behavior) {
  return [flag, behavior](Pieces& pieces, bool /*is_first*/) {
    pieces.matches.clear();
    for (size_t place = 0; place < pieces.text.size();) {
      const size_t start = place;
      if (unicode::properties(next_character(pieces.text, place)).has(flag))
        pieces.matches.push(span_of(start, place));
    }
    split_at_matches(pieces, behavior);
  };
}

// A step that gives one piece: what `rewrite(piece, is_first, out)` appends.
template <class Rewrite>
PreTokenizer::Step rewriting(Rewrite rewrite) {
  return [rewrite = std::move(rewrite)](Pieces& pieces, bool is_first) {
    pieces.rewritten.clear();
    rewrite(pieces.text, is_first, pieces.rewritten);
    pieces.text = pieces.rewritten.view();
    pieces.spans.clear();
    pieces.spans.push(span_of(0, pieces.text.size()));
  };
}

// GPT-2 spells each byte as a visible character: its own in Latin-1, or else the next from U+0100.
char32_t character_for_byte(unsigned char byte) {
  if (byte <= ' ') return 0x100 + byte;
  if (byte >= 0x7F && byte <= 0xA0) return 0x121 + (byte - 0x7F);
  return byte == 0xAD ? 0x143 : byte;
}

std::string one_character(io::Json source) {
  if (count_characters(source.text()) != 1)
    io::refuse("\"", source.name(), "\" must hold one character");
  return std::string(source.text());
}

}  // namespace

PreTokenizer::PreTokenizer(io::Json source) {
  if (source) add(source);
}

void PreTokenizer::add(io::Json source) {
  const std::string_view type = source["type"].text();
  if (type == "Sequence") {
    for (const io::Json part : source["pretokenizers"].items()) add(part);
  } else if (type == "BertPreTokenizer") {
    add_word_splitter(split_as_bert);
  } else if (type == "WhitespaceSplit") {
    add_word_splitter(split_at_spaces);
  } else if (type == "Whitespace") {
    add_word_splitter(split_words_from_symbols);
  } else if (type == "ByteLevel") {
    add_byte_level(source);
  } else if (type == "Metaspace") {
    add_metaspace(source);
  } else if (type == "Split") {
    steps_.push_back(split_at_pattern(Pattern(source["pattern"]),
                                      behavior_named(source["behavior"].text()),
                                      source["invert"].flag_or(false)));
    // An expression without \s, such as one for numbers, leaves whole sentences.
    if (source["pattern"]["Regex"].text_or("").find("\\s") != std::string_view::npos) mark_words();
  } else if (type == "CharDelimiterSplit") {
    steps_.push_back(
        split_at_pattern(Pattern::literal(one_character(source["delimiter"])), Behavior::kRemoved));
  } else if (type == "Punctuation") {
    steps_.push_back(split_at_characters(unicode::kPunctuation,
                                         behavior_named(source["behavior"].text_or("Isolated"))));
  } else if (type == "Digits") {
    const bool singly = source["individual_digits"].flag_or(false);
    steps_.push_back(split_at_characters(unicode::kNumeric,
                                         singly ? Behavior::kIsolated : Behavior::kContiguous));
  } else {
    io::refuse("Strewn lacks the pre-tokenizer ", type);
  }
  if (steps_.size() > kMaxPreTokenizerSteps)
    io::refuse("its pre-tokenizer has more than ", kMaxPreTokenizerSteps, " steps");
}

void PreTokenizer::add_byte_level(io::Json source) {
  if (std::exchange(has_byte_level_, true)) io::refuse("its pre-tokenizer has ByteLevel twice");
  if (source["add_prefix_space"].flag_or(true)) {
    steps_.push_back(rewriting([](std::string_view piece, bool /*is_first*/, Chars& out) {
      if (!piece.starts_with(' ')) out.push(' ');
      out.append(piece);
    }));
  }
  if (source["use_regex"].flag_or(true)) add_word_splitter(split_as_gpt2);
  steps_.push_back(rewriting([](std::string_view piece, bool /*is_first*/, Chars& out) {
    for (const unsigned char byte : piece) append_character(character_for_byte(byte), out);
  }));
}

void PreTokenizer::add_metaspace(io::Json source) {
  const std::string mark = one_character(source["replacement"]);
  const std::string_view scheme = source["prepend_scheme"].text_or(
      source["add_prefix_space"].flag_or(true) ? "always" : "never");
  const bool always = scheme == "always", first = scheme == "first";
  if (!always && !first && scheme != "never")
    io::refuse("Strewn lacks the prepend_scheme ", scheme);
  if ((std::exchange(has_metaspace_, true) || has_byte_level_) && first)
    io::refuse("Strewn lacks the prepend_scheme first after ByteLevel or another Metaspace");
  steps_.push_back(rewriting([=](std::string_view piece, bool is_first, Chars& out) {
    const bool is_marked = piece.starts_with(' ') || piece.starts_with(mark);
    if (!is_marked && (always || (first && is_first))) out.append(mark);
    for (size_t space = 0; (space = piece.find(' ')) != std::string_view::npos;) {
      out.append(piece.substr(0, space));
      out.append(mark);
      piece.remove_prefix(space + 1);
    }
    out.append(piece);
  }));
  if (first) steps_that_need_first_ = steps_.size();
  if (!source["split"].flag_or(true)) return;
  steps_.push_back(split_at_pattern(Pattern::literal(mark), Behavior::kMergedWithNext));
  mark_words();
}

void PreTokenizer::add_word_splitter(void (*split)(std::string_view text, Spans& words)) {
  steps_.emplace_back(
      [split](Pieces& pieces, bool /*is_first*/) { split(pieces.text, pieces.spans); });
  mark_words();
}

void PreTokenizer::mark_words() {
  if (steps_to_words_ == 0) steps_to_words_ = steps_.size();
}

}  // namespace stw::text
