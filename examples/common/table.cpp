#include "table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "text_file.hpp"
#include "unicode.hpp"

namespace examples {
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
      cursor_(header_.body) {}

bool Table::next_row() {
  while (!cursor_.rest.empty()) {
    line_ = cursor_.line;
    if (!reader_.read(cursor_, header_.names.size())) {
      throw std::runtime_error(
          locate("a quotation mark is not closed, or not doubled inside quotes; if the file "
                 "quotes no fields, pass --literal-quotes"));
    }
    if (filled_width(reader_.fields()) > 0 && !repeats_header(reader_.fields(), header_.names)) {
      check_width();
      return true;
    }
  }
  return false;
}

std::string Table::locate(const std::string& message) const {
  return at_line(path_, line_, message);
}

// A row may leave out last columns that nobody asked for, or end in spare separators.
void Table::check_width() const {
  const auto fields = reader_.fields();
  const bool is_short = fields.size() <= std::ranges::max(header_.positions);
  const bool is_long =
      fields.size() > header_.names.size() && filled_width(fields) > filled_width(header_.names);
  if (!is_short && !is_long) return;
  throw std::runtime_error(
      locate("the header has " + std::to_string(header_.names.size()) + " fields and this row " +
             std::to_string(fields.size()) + "; a field that holds " +
             (is_short ? "a line break" : "the separator") + " must be in quotation marks"));
}

}  // namespace examples
