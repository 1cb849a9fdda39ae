// The names that columns usually have, so that users need not say them.
#pragma once

#include <string>

#include "row_reader.hpp"

namespace tools {

// Each list starts with the plainest name.
Names text_names();
Names label_names();
Names user_names();
Names item_names();
Names rating_names();
Names weight_names();
Names time_names();

// The names in a file's header, which is the first line that has one of `wanted`.
Names header_of(const std::string& path, const Names& wanted, bool literal_quotes = false);

// The column that was `chosen`, or else the first of the `usual` that is there, or "".
std::string column_of(const Names& header, const std::string& chosen, const Names& usual);

}  // namespace tools
