#include "table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "text_file.hpp"
#include "unicode.hpp"

namespace tools {
namespace {

char quote_for(bool literal_quotes) { return literal_quotes ? kNoCharacter : '"'; }

// The number of fields up to the last that is not blank.
size_t filled_width(std::span<const std::string> fields) {
  size_t width = fields.size();
  while (width > 0 && is_blank(fields[width - 1])) --width;
  return width;
}

// Files that were joined repeat their header, at times behind a byte-order mark.
bool repeats_header(std::span<const std::string> fields, const std::vector<std::string>& names) {
  return names.size() > 1 && fields.size() == names.size() &&
         std::ranges::equal(fields.subspan(1), std::span(names).subspan(1)) &&
         name_key(fields[0]) == name_key(names[0]);
}

}  // namespace

Table::Table(std::string path, const std::vector<std::string>& columns, bool literal_quotes)
    : path_(std::move(path)),
      text_(read_text_file(path_)),
      header_(find_header(path_, text_, columns, quote_for(literal_quotes))),
      reader_(header_.separator, quote_for(literal_quotes)),
      cursor_(header_.body) {
  while (cursor_.rest.ends_with("\n\n")) cursor_.rest.remove_suffix(1);
  if (cursor_.rest == "\n") cursor_.rest = {};
}

bool Table::next_row() { return advance(false); }
bool Table::next_record() { return advance(true); }

bool Table::advance(bool keeps_empty) {
  while (!cursor_.rest.empty()) {
    const std::string_view before = cursor_.rest;
    line_ = cursor_.line;
    if (!reader_.read(cursor_, header_.names.size())) {
      throw std::runtime_error(
          locate("a quotation mark is not closed, or not doubled inside quotes; if the file "
                 "quotes no fields, pass --literal-quotes"));
    }
    const std::string_view row = before.substr(0, before.size() - cursor_.rest.size());
    if (filled_width(reader_.fields()) == 0) {
      if (keeps_empty && (row != "\n" || header_.names.size() == 1)) return true;
    } else if (!repeats_header(reader_.fields(), header_.names)) {
      check_width(row);
      check_joined_rows(row);
      return true;
    }
    ++skipped_;
  }
  return false;
}

std::string Table::locate(const std::string& message) const {
  return at_line(path_, line_, message);
}

// A row may leave out last columns that nobody asked for, or end in spare separators.
void Table::check_width(std::string_view row) const {
  const auto fields = reader_.fields();
  const bool is_short = fields.size() <= std::ranges::max(header_.positions);
  const bool is_long =
      fields.size() > header_.names.size() && filled_width(fields) > filled_width(header_.names);
  if (!is_short && !is_long) return;
  throw std::runtime_error(
      locate("the header has " + std::to_string(header_.names.size()) + " fields, but the row " +
             excerpt(row) + " has " + std::to_string(fields.size()) + "; " +
             (is_short ? "complete or remove it, or quote a field that holds a line break"
                       : "quote a field that holds the separator")));
}

// In a TSV file that quotes nothing, two stray marks would make one field of all rows between them.
void Table::check_joined_rows(std::string_view row) const {
  const int64_t lines = cursor_.line - line_;
  if (lines == 1 || header_.separator != '\t') return;
  for (Cursor at{row}; !at.rest.empty();) {
    if (std::ranges::count(at.take_line(), '\t') + 1 != std::ssize(header_.names)) return;
  }
  throw std::runtime_error(locate("quotation marks join " + std::to_string(lines) +
                                  " lines that each look like a row; if they are, pass "
                                  "--literal-quotes, and if not, remove the quoted tabs"));
}

}  // namespace tools
