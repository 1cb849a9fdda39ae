// Ratings, ids and times as tables spell them. Text that is ambiguous gives no value.
#pragma once

#include <optional>
#include <string>

namespace tools {

// With a decimal point, or a decimal comma.
std::optional<double> number_in(std::string text);

// "318" for "318.0", as a data frame writes the ids of a column that once had a gap.
std::string without_point_zero(std::string id);

// A number as it is, or a date that starts with its year as seconds since 1970.
std::optional<double> time_in(const std::string& text);

}  // namespace tools
