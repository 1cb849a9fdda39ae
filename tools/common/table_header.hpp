// Finds a table's header, and with it the separator, by looking for the names of wanted columns.
#pragma once

#include <string>
#include <vector>

#include "record_reader.hpp"

namespace tools {

struct Header {
  char separator;
  std::vector<std::string> names;
  std::vector<size_t> positions;  // of the wanted columns
  Cursor body;                    // what follows the header
};

// The first line of `text` that names every wanted column. Lines above it are a title.
Header find_header(const std::string& path, std::string_view text,
                   const std::vector<std::string>& wanted, char quote);

}  // namespace tools
