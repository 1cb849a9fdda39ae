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

namespace tools {

class Table {
 public:
  // With `literal_quotes`, quotation marks are plain text.
  Table(std::string path, const std::vector<std::string>& columns, bool literal_quotes = false);

  // Moves to the next row, past empty rows and repeats of the header. False at the end.
  bool next_row();
  // For results that are pasted beside their rows, this passes only what no program takes for a
  // row: repeats of the header, and empty lines, unless they are the cells of a single column.
  bool next_record();
  // How many lines they have passed, besides empty ones at the end.
  int64_t skipped() const { return skipped_; }

  // This row's value for `columns[column]`.
  const std::string& cell(size_t column) const {
    static const std::string empty;
    const size_t position = header_.positions[column];
    return position < reader_.fields().size() ? reader_.fields()[position] : empty;
  }

  // A message that starts with this row's file and line.
  std::string locate(const std::string& message) const;

 private:
  bool advance(bool keeps_empty);
  void check_width(std::string_view row) const;
  void check_joined_rows(std::string_view row) const;

  std::string path_;
  std::string text_;
  Header header_;
  RecordReader reader_;
  Cursor cursor_;
  int64_t line_ = 0;
  int64_t skipped_ = 0;
};

}  // namespace tools
