// What spreadsheets and data frames do to text: on its way out of them, and on its way in.
#pragma once

#include <string>

namespace examples {

// Why a tidied id or label is no longer what was typed, such as 9.78044E+12 or #N/A, or else "".
std::string damage_to(const std::string& value);

// Whether it is what a spreadsheet makes of a code like 3-1: "1-Mar" or "Mar-01".
bool is_short_date(const std::string& value);

// A text as a field of a TSV file: on one line, read as one field, and never run as a formula.
std::string tsv_field(const std::string& text);

}  // namespace examples
