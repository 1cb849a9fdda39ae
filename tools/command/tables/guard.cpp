#include "tables/guard.hpp"

#include <algorithm>

#include "ids.hpp"
#include "spreadsheet.hpp"
#include "unicode.hpp"

namespace command {
namespace {

// A spreadsheet shows a longer number with an exponent, and saves what it shows.
constexpr size_t kMaxShownDigits = 11;

bool is_letter(char byte) { return byte >= 'a' && byte <= 'z'; }

bool survives_as_number(std::string_view value) {
  if (value == "0") return true;
  if (value.starts_with('-')) value.remove_prefix(1);
  return tools::is_digits(value) && value[0] != '0' && value.size() <= kMaxShownDigits;
}

// As in 1e5, 2 pm or 2026-01-31T12:00Z.
bool may_follow_digits(std::string_view word) {
  constexpr std::string_view kMarks[] = {"e", "t", "z", "a", "p", "am", "pm"};
  return std::ranges::count(kMarks, word) > 0;
}

// As in 1-Mar or SEPT2.
bool may_be_month(std::string_view word) {
  constexpr std::string_view kNames[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
  return word.size() >= 3 && std::ranges::any_of(kNames, [&](std::string_view month) {
           return month.starts_with(word);
         });
}

// What counts as a number, a date or a time differs between programs and countries, so this takes
// anything that is made of their parts.
bool may_be_number(std::string_view value) {
  constexpr std::string_view kCurrencies[] = {"€", "£", "¥"};
  constexpr std::string_view kSigns = "0123456789 .,:/-+%$()";
  const size_t first_digit = value.find_first_of("0123456789");
  if (first_digit == value.npos) return false;
  for (size_t at = 0; at < value.size();) {
    const std::string_view rest = value.substr(at);
    const size_t letters = std::ranges::find_if_not(rest, is_letter) - rest.begin();
    const auto part = rest.substr(0, std::max(letters, tools::first_character(rest).bytes));
    const bool fits = kSigns.find(part) != kSigns.npos ||
                      std::ranges::count(kCurrencies, part) > 0 || may_be_month(part) ||
                      (at > first_digit && may_follow_digits(part));
    if (!fits) return false;
    at += part.size();
  }
  return true;
}

}  // namespace

bool needs_guard(std::string_view value) {
  // Its own apostrophes would be taken for a guard, if what follows them needs one.
  value.remove_prefix(std::min(value.find_first_not_of('\''), value.size()));
  if (value.empty() || survives_as_number(value)) return false;
  std::string folded;
  tools::fold(value, folded);
  return tools::is_formula(value) || folded == "true" || folded == "false" ||
         may_be_number(folded) || !tools::reads_as_itself(std::string(value));
}

}  // namespace command
