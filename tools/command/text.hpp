// Names, figures and tables for the terminal.
#pragma once

#include <strewn/strewn.hpp>
#include <string>
#include <vector>

namespace command {

// With \xNN for control characters, so that a name in a file cannot steer the terminal.
std::string printable(const std::string& text);

std::string joined(const std::vector<std::string>& words);
// As "1 label" or "2 labels".
std::string counted(int64_t count, const std::string& noun);
std::string shape_text(const strewn::Shape& shape);
// To three digits, in the unit that suits.
std::string bytes_text(int64_t bytes);
std::string seconds_text(double seconds);
std::string number_text(double number);

using Rows = std::vector<std::vector<std::string>>;

// In aligned columns.
void print_rows(const Rows& rows, const char* indent = "");
// Under a title, after an empty line. Prints nothing if there are no rows.
void print_section(const std::string& title, const Rows& rows);

}  // namespace command
