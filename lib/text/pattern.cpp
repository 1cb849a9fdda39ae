// Matching. pattern_parser.cpp compiles the expression.

#include "text/pattern.hpp"

#include <algorithm>

#include "text/unicode/unicode.hpp"

namespace stw::text {

bool Pattern::CharacterSet::holds(char32_t character) const {
  const unicode::Properties found = unicode::properties(character);
  const bool is_joiner = character == 0x200C || character == 0x200D;  // no \w, to Oniguruma
  const auto covers = [&](auto range) {
    return character >= range.first && character <= range.second;
  };
  return negated !=
         (found.is_in(categories) || (found.has(unicode::kSpace) ? spaces : non_spaces) ||
          (words && found.has(unicode::kWord) && !is_joiner) ||
          std::ranges::any_of(ranges, covers));
}

// It backtracks. No group repeats, so it recurses no deeper than the program is long.
class Pattern::Matcher {
 public:
  static constexpr size_t kNoMatch = SIZE_MAX;

  Matcher(const Pattern& pattern, std::string_view text)
      : pattern_(pattern),
        text_(text),
        steps_left_(8 * (uint64_t{text.size()} + 64) * pattern.program_.size()) {}

  // Where the match of the program from `step` on ends, if it starts at `place`.
  size_t match(const Instruction* step, size_t place) {
    for (;; ++step) {
      spend(1);
      switch (step->kind) {
        case Instruction::kRepeat:
          return repeat(step, place);
        case Instruction::kTry:
          if (const size_t end = match(step + 1, place); end != kNoMatch) return end;
          [[fallthrough]];
        case Instruction::kJump:
          step += step->distance - 1;
          break;
        case Instruction::kIfAhead:
        case Instruction::kUnlessAhead:
          if ((match(step + 1, place) == kNoMatch) == (step->kind == Instruction::kIfAhead))
            return kNoMatch;
          step += step->distance - 1;
          break;
        case Instruction::kLineStart:
          if (place > 0 && (text_[place - 1] != '\n' || place == text_.size())) return kNoMatch;
          break;
        case Instruction::kLineEnd:
          if (place < text_.size() && text_[place] != '\n') return kNoMatch;
          break;
        case Instruction::kTextStart:
        case Instruction::kTextEnd:
          if (place != (step->kind == Instruction::kTextStart ? 0 : text_.size())) return kNoMatch;
          break;
        case Instruction::kAccept:
          return place;
      }
    }
  }

 private:
  size_t repeat(const Instruction* step, size_t place) {
    if (!failed_.empty() && place >= failed_[step->set].start && place < failed_[step->set].end)
      return kNoMatch;
    const CharacterSet& set = pattern_.sets_[step->set];
    const size_t start = place;
    size_t count = 0;
    for (; count < step->most && place < text_.size(); ++count) {
      size_t after = place;
      const char32_t character = next_character(text_, after);
      if (!(character < set.ascii.size() ? set.ascii[character] : set.holds(character))) break;
      place = after;
    }
    spend(count);
    if (count < step->least) return kNoMatch;
    const Span run = span_of(start, place);
    const bool is_long = step->most == SIZE_MAX && count > kLongRun;
    for (;; --count) {
      if (const size_t end = match(step + 1, place); end != kNoMatch) return end;
      if (step->possessive || count == step->least) break;
      previous_character(text_, place);
    }
    if (is_long) {
      failed_.resize(pattern_.sets_.size());
      failed_[step->set] = run;
    }
    return kNoMatch;
  }

  void spend(size_t steps) {
    if (steps > steps_left_) {
      fail(STW_ERROR_ARGUMENT, "texts", "the tokenizer's pattern ", pattern_.source_,
           " would take more than linear time on this text");
    }
    steps_left_ -= steps;
  }

  const Pattern& pattern_;
  std::string_view text_;
  uint64_t steps_left_;
  // For each repeat, the last long run after which nothing matched. A later start in it would fail
  // too, and trying each would make \s+$ quadratic.
  static constexpr size_t kLongRun = 4;
  std::vector<Span> failed_;
};

void Pattern::find_all(std::string_view text, Spans& matches) const {
  matches.clear();
  if (program_.empty()) {
    for (size_t start = text.find(source_); start != std::string_view::npos;
         start = text.find(source_, start + source_.size())) {
      matches.push(span_of(start, start + source_.size()));
    }
    return;
  }
  Matcher matcher(*this, text);
  const Instruction& first = program_.front();
  const auto may_start = first.kind == Instruction::kRepeat && first.least > 0
                             ? sets_[first.set].ascii
                             : ~std::bitset<128>();
  for (size_t start = 0; start < text.size();) {
    if (is_ascii(text[start]) && !may_start[static_cast<size_t>(text[start])]) {
      ++start;
      continue;
    }
    const size_t end = matcher.match(program_.data(), start);
    if (end != Matcher::kNoMatch) matches.push(span_of(start, end));
    start = end != Matcher::kNoMatch ? end : start + character_size(text[start]);
  }
}

}  // namespace stw::text
