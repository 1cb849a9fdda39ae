#include "table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "text_file.hpp"
#include "unicode.hpp"

namespace tools {
namespace {

// The number of fields up to the last that is not blank.
size_t filled_width(std::span<const std::string> fields) {
  size_t width = fields.size();
  while (width > 0 && is_blank(fields[width - 1])) --width;
  return width;
}

// Files that were joined repeat their header, at times behind a byte-order mark.
bool repeats_header(std::span<const std::string> fields, const Names& names) {
  return names.size() > 1 && fields.size() == names.size() &&
         std::ranges::equal(fields.subspan(1), std::span(names).subspan(1)) &&
         name_key(fields[0]) == name_key(names[0]);
}

// Empty lines are no rows if the file ends with them, so they wait for a line that is not empty.
void hold_back_empty_lines(Cursor& cursor) {
  while (cursor.rest.ends_with("\n\n")) cursor.rest.remove_suffix(1);
  if (cursor.rest == "\n") cursor.rest.remove_suffix(1);
}

Header read_header(TextStream& stream, const ColumnChooser& choose, const Dialect& dialect) {
  stream.read_ahead(kLastHeaderLine);
  return find_header(stream.name(), stream.cursor.rest, choose, dialect);
}

}  // namespace

Table::Table(const std::string& path, const Names& columns, bool literal_quotes)
    : Table(std::make_unique<TextStream>(path), [&](const Names&) { return columns; },
            {.quote = literal_quotes ? kNoCharacter : '"'}) {}

Table::Table(std::unique_ptr<TextStream> stream, const ColumnChooser& choose,
             const Dialect& dialect)
    : RowReader(std::move(stream)),
      header_(read_header(*stream_, choose, dialect)),
      reader_(header_.separator, dialect.quote) {
  line_ = header_.line;
  stream_->cursor = header_.body;
  hold_back_empty_lines(stream_->cursor);
}

bool Table::advance(bool keeps_empty) {
  for (std::string_view row = read_record(); !row.empty(); row = read_record()) {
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

// The next record's text, which is empty at the end.
std::string_view Table::read_record() {
  Cursor& cursor = stream_->cursor;
  while (cursor.rest.empty()) {
    if (!refill()) return {};
  }
  line_ = cursor.line;
  Cursor after;
  bool is_read = false;
  do {
    after = cursor;
    is_read = reader_.read(after, header_.names.size());
  } while (reader_.ran_out() && refill());
  if (!is_read) {
    throw std::runtime_error(
        locate("a quotation mark is not closed, or not doubled inside quotes; if the file "
               "quotes no fields, pass --literal-quotes"));
  }
  const std::string_view row = cursor.rest.substr(0, cursor.rest.size() - after.rest.size());
  cursor = after;
  return row;
}

bool Table::refill() {
  if (!stream_->refill()) return false;
  hold_back_empty_lines(stream_->cursor);
  return true;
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
  const int64_t lines = stream_->cursor.line - line_;
  if (lines == 1 || header_.separator != '\t') return;
  for (Cursor at{row}; !at.rest.empty();) {
    if (std::ranges::count(at.take_line(), '\t') + 1 != std::ssize(header_.names)) return;
  }
  throw std::runtime_error(locate("quotation marks join " + std::to_string(lines) +
                                  " lines that each look like a row; if they are, pass "
                                  "--literal-quotes, and if not, remove the quoted tabs"));
}

}  // namespace tools
