// Finds a table's header, and with it the separator, by looking for the names of wanted columns.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "record_reader.hpp"
#include "row_reader.hpp"

namespace tools {

constexpr int64_t kLastHeaderLine = 100;

// What the user says of a table, where the file cannot.
struct Dialect {
  char quote = '"';
  char separator = kNoCharacter;  // to be found
  Names header;                   // of a file that has none
};

struct Header {
  char separator;
  Names names;
  std::vector<size_t> positions;  // of the wanted columns
  int64_t line;
  Cursor body;  // what follows the header
};

struct MissingColumns : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The first line of `text` that names every wanted column. Lines above it are a title.
Header find_header(const std::string& path, std::string_view text, const ColumnChooser& choose,
                   const Dialect& dialect);

// Where each wanted column is among `names`, which are on that line.
std::vector<size_t> positions_of(const Names& wanted, const Names& names, const std::string& path,
                                 int64_t line);

}  // namespace tools
