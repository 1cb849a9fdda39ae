// The ids of users and items in a table. `kind` is what a message calls one, such as "user".
#pragma once

#include <string>

#include "spreadsheet.hpp"
#include "table.hpp"

namespace tools {

// The ready-made models' limit.
constexpr size_t kMaxIdBytes = 4096;

// Whether a table's cell with this id is read as this id.
bool reads_as_itself(const std::string& id);

// This row's id, tidied, which may be empty. Throws if a spreadsheet has rewritten it, since such
// ids would merge with each other, or match nothing.
std::string intact_id(const RowReader& table, size_t column, const std::string& kind);

// The same, for an id that must be there. Call `gaps.finish()` after the last row.
std::string id_in(const RowReader& table, size_t column, const std::string& kind, GapCheck& gaps,
                  size_t max_bytes = kMaxIdBytes);

}  // namespace tools
