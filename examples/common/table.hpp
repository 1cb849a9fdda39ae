// Named columns from a CSV or TSV file, as people and spreadsheets save them.
//
//   Table table(path, {"text", "label"});
//   while (table.next_row()) add(table.cell(0), table.cell(1));
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "record_reader.hpp"
#include "table_header.hpp"

namespace examples {

class Table {
 public:
  // With `literal_quotes`, quotation marks are plain text.
  Table(std::string path, const std::vector<std::string>& columns, bool literal_quotes = false);

  // Moves to the next row, past empty rows and repeats of the header. False at the end.
  bool next_row();

  // This row's value for `columns[column]`.
  const std::string& cell(size_t column) const {
    return reader_.fields()[header_.positions[column]];
  }

  // A message that starts with this row's file and line.
  std::string locate(const std::string& message) const;

 private:
  void check_width(std::string_view row) const;
  void check_joined_rows(std::string_view row) const;

  std::string path_;
  std::string text_;
  Header header_;
  RecordReader reader_;
  Cursor cursor_;
  int64_t line_ = 0;
};

}  // namespace examples
