// Chosen columns of a file, a row at a time, whatever its format.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "text_file.hpp"

namespace tools {

using Names = std::vector<std::string>;

// Gives the columns to read, if these were the file's. Those that it lacks are missing.
using ColumnChooser = std::function<Names(const Names& header)>;

class RowReader {
 public:
  virtual ~RowReader() = default;

  // All of the file's columns.
  virtual const Names& names() const = 0;

  // Moves to the next row, past empty rows and repeats of the header. False at the end.
  virtual bool next_row() = 0;
  // For results that are pasted beside their rows, this passes only what no program takes for a
  // row: repeats of the header, and empty lines, unless they are the cells of a single column.
  virtual bool next_record() { return next_row(); }

  // This row's value in one of the chosen columns.
  virtual const std::string& cell(size_t column) const = 0;
  // Its entries, if the format has lists and it is one.
  virtual const Names* list(size_t /*column*/) const { return nullptr; }
  // Whether the format says that it is a string, so that no spreadsheet has rewritten it.
  virtual bool is_string(size_t /*column*/) const { return false; }

  const TextStream& stream() const { return *stream_; }
  // Where this row starts, or before the first row, the header.
  int64_t line() const { return line_; }
  // A message that starts with this row's file and line.
  std::string locate(const std::string& message) const {
    return at_line(stream_->name(), line_, message);
  }

 protected:
  explicit RowReader(std::unique_ptr<TextStream> stream) : stream_(std::move(stream)) {}

  std::unique_ptr<TextStream> stream_;
  int64_t line_ = 0;
};

}  // namespace tools
