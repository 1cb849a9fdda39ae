#include "spreadsheet.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "unicode.hpp"

namespace tools {
namespace {

constexpr std::string_view kMissingMarks[] = {"NaN",     "#N/A",  "#NAME?",  "#NULL!", "#NUM!",
                                              "#DIV/0!", "#REF!", "#VALUE!", "<NA>"};
constexpr std::string_view kMissingWords[] = {"NA", "N/A", "NULL", "None", "nil", "\\N"};
constexpr std::string_view kMonths[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                        "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

// Digits, with at most one decimal point or comma.
bool is_decimal(std::string_view text) {
  const size_t point = text.find_first_of(".,");
  return is_digits(text.substr(0, point)) &&
         (point == text.npos || is_digits(text.substr(point + 1)));
}

bool is_rounded(std::string_view value) {
  if (value.starts_with('-')) value.remove_prefix(1);
  const size_t mark = std::min(value.find("E+"), value.find("e+"));
  if (mark != value.npos)
    return is_decimal(value.substr(0, mark)) && is_digits(value.substr(mark + 2));
  // A float holds every whole number only up to 2^53.
  constexpr std::string_view kFirstInexact = "9007199254740992.0";
  return value.ends_with(".0") && is_decimal(value) &&
         std::pair(value.size(), value) >= std::pair(kFirstInexact.size(), kFirstInexact);
}

}  // namespace

bool is_digits(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char byte) { return byte >= '0' && byte <= '9'; });
}

std::string written_out(const std::string& value) {
  // R does this to a round number, where it is shorter. More digits are a sign of rounding.
  const size_t mark = value.find("e+");
  if (mark == value.npos || mark > 5 || value.size() != mark + 4 || !is_rounded(value) ||
      value[0] < '1' || (mark > 1 && value[1] != '.')) {
    return value;
  }
  const size_t length = std::stoul(value.substr(mark + 2)) + 1;
  if (length <= value.size() || length > (mark == 1 ? 15U : 10U)) return value;
  std::string digits = value.substr(0, mark);
  std::erase(digits, '.');
  digits.resize(length, '0');
  return digits;
}

void GapCheck::add(const RowReader& table, const std::string& kind, const std::string& value) {
  if (has_words_ || (has_numbers_ && is_digits(value))) return;
  char* end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  const bool is_number = *end == '\0';
  if (is_decimal(value) || (is_number && std::isfinite(number))) {
    has_numbers_ = true;
  } else if (!is_number && std::ranges::none_of(kMissingWords, [&](std::string_view word) {
               return name_key(std::string(word)) == name_key(value);
             })) {
    has_words_ = true;
  } else if (first_gap_.empty()) {
    first_gap_ =
        table.locate("the " + kind + " " + excerpt(value) +
                     " is no finite number, as the others are; fill it in or remove the row");
  }
}

void GapCheck::finish() const {
  if (has_numbers_ && !has_words_ && !first_gap_.empty()) throw std::runtime_error(first_gap_);
}

std::string damage_to(const std::string& value) {
  if (is_rounded(written_out(value))) {
    return "was rounded by a spreadsheet or a data frame; export it again from its source, with "
           "that column as text";
  }
  const bool is_hidden = value.size() > 3 && value.find_first_not_of('#') == value.npos;
  return is_hidden || std::ranges::count(kMissingMarks, value) > 0
             ? "stands for a missing value; fill it in or remove the row"
             : "";
}

bool is_short_date(const std::string& value) {
  const size_t dash = value.find('-');
  if (dash == value.npos) return false;
  const auto fit = [](std::string_view month, std::string_view number) {
    return number.size() <= 2 && is_digits(number) && std::ranges::count(kMonths, month) > 0;
  };
  const std::string_view left = std::string_view(value).substr(0, dash);
  const std::string_view right = std::string_view(value).substr(dash + 1);
  return fit(left, right) || fit(right, left);
}

bool is_formula(std::string_view text) {
  const bool is_number =
      (text.starts_with('+') || text.starts_with('-')) && is_decimal(text.substr(1));
  return text.substr(0, 1).find_first_of("=+-@") == 0 && !is_number;
}

std::string tsv_field(const std::string& text) {
  std::string line = tidy(text);
  if (is_formula(line)) return "'" + line;
  if (!line.starts_with('"')) return line;
  std::string quoted = "\"";
  for (const char byte : line) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

}  // namespace tools
