// A file with a JSON object on each line, read as a table whose columns are the objects' keys.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "row_reader.hpp"

namespace command {

bool is_json(tools::TextStream& stream);

// The columns are the keys of the first lines. A key that a row lacks, or a null, is an empty cell.
std::unique_ptr<tools::RowReader> read_json_lines(std::unique_ptr<tools::TextStream> stream,
                                                  const tools::ColumnChooser& choose);

// In quotation marks, and escaped.
std::string json_string(std::string_view text);

}  // namespace command
