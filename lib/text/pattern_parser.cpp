// Compiles a pattern's regular expression.

#include <algorithm>

#include "text/pattern.hpp"
#include "text/unicode/unicode.hpp"

namespace stw::text {

class Pattern::Parser {
 public:
  explicit Parser(Pattern& pattern) : pattern_(pattern), text_(pattern.source_) {}

  void compile() {
    const bool may_be_empty = alternatives();
    if (place_ < text_.size()) lack("a ) with no (");
    if (may_be_empty) lack("matches that are empty");
    program().push_back({Instruction::kAccept});
  }

 private:
  std::vector<Instruction>& program() const { return pattern_.program_; }

  [[noreturn]] void lack(const Piece& what) const {
    io::refuse("Strewn lacks the regular expression ", text_, ", which has ", what);
  }

  bool at(std::string_view start) const { return text_.substr(place_).starts_with(start); }
  bool take(std::string_view start) {
    const bool found = at(start);
    if (found) place_ += start.size();
    return found;
  }
  char32_t next() {
    if (place_ == text_.size()) lack("an early end");
    return next_character(text_, place_);
  }

  // Puts an instruction before those from `start` on, whose other way leads past them.
  void guard(size_t start, Instruction::Kind kind) const {
    const Instruction step = {.kind = kind, .distance = program().size() - start + 1};
    program().insert(program().begin() + static_cast<ptrdiff_t>(start), step);
  }

  // This and the next two say whether what they read can match no characters.
  bool alternatives() {
    const size_t start = program().size();
    bool may_be_empty = true;
    while (place_ < text_.size() && !at("|") && !at(")")) may_be_empty = term() && may_be_empty;
    if (!take("|")) return may_be_empty;
    program().push_back({Instruction::kJump});
    guard(start, Instruction::kTry);
    const size_t jump = program().size() - 1;
    may_be_empty = alternatives() || may_be_empty;
    program()[jump].distance = program().size() - jump;
    return may_be_empty;
  }

  bool term() {
    if (take("(")) return group();
    for (const auto& [anchor, kind] : {std::pair{"^", Instruction::kLineStart},
                                       {"$", Instruction::kLineEnd},
                                       {"\\A", Instruction::kTextStart},
                                       {"\\z", Instruction::kTextEnd}}) {
      if (!take(anchor)) continue;
      program().push_back({kind});
      return true;
    }
    Instruction step = {.kind = Instruction::kRepeat, .set = pattern_.sets_.size()};
    CharacterSet set = atom();
    for (char32_t c = 0; c < set.ascii.size(); ++c) set.ascii[c] = set.holds(c);
    pattern_.sets_.push_back(std::move(set));
    read_count(step);
    program().push_back(step);
    return step.least == 0;
  }

  bool group() {
    const size_t start = program().size();
    const bool if_ahead = take("?="), unless_ahead = !if_ahead && take("?!");
    const bool ignored_case = ignores_case_;
    ignores_case_ = take("?i:") || ignores_case_;
    take("?:");
    if (at("?")) lack("a kind of group");
    const bool may_be_empty = alternatives();
    ignores_case_ = ignored_case;
    if (!take(")")) lack("a ( with no )");
    if (if_ahead || unless_ahead) {
      program().push_back({Instruction::kAccept});
      guard(start, if_ahead ? Instruction::kIfAhead : Instruction::kUnlessAhead);
      return true;
    }
    if (!take("?")) return may_be_empty;
    guard(start, Instruction::kTry);
    return true;
  }

  void read_count(Instruction& step) {
    if (take("{")) {
      step.most = step.least = number(10);
      if (take(",")) step.most = at("}") ? SIZE_MAX : number(10);
      if (!take("}") || step.most < step.least) lack("a count that is not {least,most}");
    } else if (at("?") || at("*") || at("+")) {
      step.least = at("+") ? 1 : 0;
      step.most = next() == '?' ? 1 : SIZE_MAX;
      step.possessive = take("+");
    }
  }

  size_t number(size_t base, size_t most_digits = 6) {
    const std::string_view digits = std::string_view("0123456789abcdef").substr(0, base);
    size_t value = 0, count = 0;
    for (; count < most_digits && place_ < text_.size(); ++count, ++place_) {
      const char character = text_[place_];
      const size_t digit =
          digits.find(character >= 'A' ? static_cast<char>(character | 0x20) : character);
      if (digit == std::string_view::npos) break;
      value = value * base + digit;
    }
    if (count == 0) lack("a number with no digits");
    return value;
  }

  CharacterSet atom() {
    CharacterSet set;
    if (at("?") || at("*") || at("+") || at("{")) lack("a lazy repeat, or a repeated group");
    if (take(".")) return {.ranges = {{'\n', '\n'}}, .negated = true};
    if (take("[")) {
      set.negated = take("^");
      read_class(set);
    } else if (at("\\w") || at("\\W")) {
      // Outside a class, Oniguruma adds Latin-1's superscripts and fractions.
      set = {.ranges = {{0xB2, 0xB3}, {0xB9, 0xB9}, {0xBC, 0xBE}},
             .words = true,
             .negated = at("\\W")};
      place_ += 2;
    } else if (!take_named_class(set)) {
      const char32_t one = character();
      set.ranges.emplace_back(one, one);
      // Unicode folds some pairs of letters, such as "ss" and "fi", to one character.
      if (ignores_case_ && ((one | 0x20) == 's' || (one | 0x20) == 'f') && !at("|") && !at(")"))
        lack("letters whose case is hard to ignore");
    }
    if (ignores_case_) add_other_cases(set);
    return set;
  }

  void add_other_cases(CharacterSet& set) const {
    const auto is_wide = [](auto range) { return range.second >= 0x80; };
    if (set.negated || set.words || std::ranges::any_of(set.ranges, is_wide))
      lack("a class whose case is hard to ignore");
    for (char32_t small = 'a'; small <= 'z'; ++small) {
      if (!set.holds(small) && !set.holds(small ^ 0x20)) continue;
      // The long s and the kelvin sign fold to ASCII too.
      const char32_t other = small == 's' ? 0x17F : small == 'k' ? 0x212A : small;
      for (const char32_t letter : {small, char32_t{small ^ 0x20}, other})
        set.ranges.emplace_back(letter, letter);
    }
  }

  void read_class(CharacterSet& set) {
    if (at("]")) lack("a class that starts with ]");
    while (!take("]")) {
      if (at("&&") || at("[^") || at("[:")) lack("an operation on classes");
      if (take("[")) {
        read_class(set);
      } else if (take("\\w")) {
        set.words = true;
      } else if (!take_named_class(set)) {
        const char32_t first = character();
        set.ranges.emplace_back(first, !at("-]") && take("-") ? character() : first);
      }
    }
  }

  bool take_named_class(CharacterSet& set) {
    if (at("\\s") || at("\\S")) {
      (at("\\s") ? set.spaces : set.non_spaces) = true;
      place_ += 2;
      return true;
    }
    const bool complement = at("\\D") || at("\\P");
    std::string_view name = "Nd";
    if (take("\\p{") || take("\\P{")) {
      name = text_.substr(place_, text_.find('}', place_) - place_);
      place_ += name.size();
      next();
    } else if (!take("\\d") && !take("\\D")) {
      return false;
    }
    const uint32_t categories = unicode::categories(name);
    if (categories == 0 || ignores_case_) lack(join({"the property ", name}));
    set.categories |= complement ? ~categories : categories;
    return true;
  }

  char32_t character() {
    if (!take("\\")) return next();
    if (take("u")) return static_cast<char32_t>(number(16, 4));
    if (take("x{")) {
      const size_t value = number(16);
      if (!take("}")) lack("a \\x{ with no }");
      return static_cast<char32_t>(value);
    }
    const size_t start = place_ - 1;
    const char32_t escaped = next();
    if ((escaped | 0x20) - 'a' >= 26 && escaped - '0' >= 10) return escaped;
    const size_t known = std::string_view("tnvfr").find(static_cast<char>(escaped));
    if (known == std::string_view::npos) lack(text_.substr(start, 2));
    return static_cast<char32_t>('\t' + known);
  }

  Pattern& pattern_;
  std::string_view text_;
  size_t place_ = 0;
  bool ignores_case_ = false;
};

Pattern Pattern::literal(std::string_view text) {
  constexpr size_t kMaxBytes = 1024;
  if (text.empty() || text.size() > kMaxBytes)
    io::refuse("a pattern has ", text.size(), " bytes, and must have from 1 to ", kMaxBytes);
  Pattern pattern;
  pattern.source_ = text;
  return pattern;
}

Pattern::Pattern(io::Json source)
    : Pattern(literal((source["Regex"] ? source["Regex"] : source["String"]).text())) {
  if (source["Regex"]) Parser(*this).compile();
}

}  // namespace stw::text
