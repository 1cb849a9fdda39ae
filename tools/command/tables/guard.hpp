// A guard is an apostrophe before a cell, which makes a spreadsheet take the rest as text. Strewn
// writes one where it is needed, and takes it off again when it reads.
#pragma once

#include <string>
#include <string_view>

namespace command {

// Whether a spreadsheet would make a formula, a date or another number of it, or Strewn another id.
bool needs_guard(std::string_view value);

// An apostrophe before anything else, as in 'tis, is no guard.
inline bool is_guarded(std::string_view cell) {
  return cell.starts_with('\'') && needs_guard(cell.substr(1));
}

inline std::string_view unguarded(std::string_view cell) { return cell.substr(is_guarded(cell)); }

}  // namespace command
