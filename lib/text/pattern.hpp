// What Replace and Split look for: a literal, or a regular expression in the part of Oniguruma's
// syntax that tokenizers use. That has alternatives, groups that occur at most once, look-ahead,
// anchors, and repeats of one character or class. Anything else is refused.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "io/json.hpp"
#include "text/buffer.hpp"

namespace stw::text {

class Pattern {
 public:
  // From {"String": ...} or {"Regex": ...}.
  explicit Pattern(io::Json source);
  static Pattern literal(std::string_view text);

  // Replaces `matches` by those in `text`, from the left. None is empty. An expression that would
  // take more than linear time on this text is an error.
  void find_all(std::string_view text, Spans& matches) const;

 private:
  class Parser;
  class Matcher;

  struct CharacterSet {
    std::vector<std::pair<char32_t, char32_t>> ranges;
    uint32_t categories = 0;
    bool spaces = false, non_spaces = false, words = false, negated = false;
    std::bitset<128> ascii;  // what the rest come to for those

    bool holds(char32_t character) const;
  };

  struct Instruction {
    enum Kind : uint8_t {
      kRepeat,  // `set`, from `least` to `most` times
      kTry,     // what follows, or else what is `distance` further on
      kJump,
      kIfAhead,  // what follows is a look-ahead, up to its kAccept, and the rest is at `distance`
      kUnlessAhead,
      kLineStart,
      kLineEnd,
      kTextStart,
      kTextEnd,
      kAccept,
    };
    Kind kind;
    bool possessive = false;
    size_t distance = 0, set = 0, least = 1, most = 1;
  };

  Pattern() = default;

  std::string source_;
  std::vector<Instruction> program_;  // empty for a literal
  std::vector<CharacterSet> sets_;
};

}  // namespace stw::text
