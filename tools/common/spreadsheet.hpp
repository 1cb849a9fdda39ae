// What spreadsheets and data frames do to text: on its way out of them, and on its way in.
#pragma once

#include <string>
#include <string_view>

#include "table.hpp"

namespace tools {

// Whether it has digits, and nothing else.
bool is_digits(std::string_view text);

// Why a tidied id or label is no longer what was typed, such as 9.78044E+12 or #N/A, or else "".
std::string damage_to(const std::string& value);

// "100000" for "1e+05", which is how R writes it. Any other value stays as it is.
std::string written_out(const std::string& value);

// Finds a missing value in a column of numbers. Elsewhere "NA", "None" and "nan" may be names.
class GapCheck {
 public:
  // `kind` is what the message calls the tidied value, such as "label".
  void add(const RowReader& table, const std::string& kind, const std::string& value);
  // Throws if the column has such a value, and otherwise only numbers.
  void finish() const;

 private:
  bool has_numbers_ = false;
  bool has_words_ = false;
  std::string first_gap_;
};

// Whether it is what a spreadsheet makes of a code like 3-1: "1-Mar" or "Mar-01".
bool is_short_date(const std::string& value);

// Whether a spreadsheet would run it.
bool is_formula(std::string_view text);

// A text as a field of a TSV file: on one line, read as one field, and never run as a formula.
std::string tsv_field(const std::string& text);

}  // namespace tools
