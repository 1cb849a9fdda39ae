// Named columns from a CSV or TSV file of any size, as people and spreadsheets save them.
//
//   Table table(path, {"text", "label"});
//   while (table.next_row()) add(table.cell(0), table.cell(1));
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "record_reader.hpp"
#include "row_reader.hpp"
#include "table_header.hpp"

namespace tools {

class Table final : public RowReader {
 public:
  // With `literal_quotes`, quotation marks are plain text.
  Table(const std::string& path, const Names& columns, bool literal_quotes = false);
  Table(std::unique_ptr<TextStream> stream, const ColumnChooser& choose, const Dialect& dialect);

  const Names& names() const override { return header_.names; }
  bool next_row() override { return advance(false); }
  bool next_record() override { return advance(true); }
  // How many lines they have passed, besides empty ones at the end.
  int64_t skipped() const { return skipped_; }

  const std::string& cell(size_t column) const override {
    const size_t position = header_.positions[column];
    return position < reader_.fields().size() ? reader_.fields()[position] : empty_;
  }

 private:
  bool advance(bool keeps_empty);
  std::string_view read_record();
  bool refill();
  void check_width(std::string_view row) const;
  void check_joined_rows(std::string_view row) const;

  Header header_;
  RecordReader reader_;
  std::string empty_;
  int64_t skipped_ = 0;
};

}  // namespace tools
