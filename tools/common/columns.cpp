#include "columns.hpp"

#include <algorithm>
#include <stdexcept>

#include "table_header.hpp"
#include "text_file.hpp"
#include "unicode.hpp"

namespace tools {

Names user_names() { return {"user", "userId", "user_id", "user id"}; }
Names item_names() {
  return {"item", "itemId", "item_id", "item id", "movie", "movieId", "movie_id", "movie id"};
}
Names rating_names() { return {"rating", "ratings", "score", "stars"}; }
Names time_names() { return {"timestamp", "time", "date"}; }

Names header_of(const std::string& path, const Names& wanted, bool literal_quotes) {
  const std::string text = read_text_file(path);
  for (size_t i = wanted.size() - 1;; --i) {
    try {
      return find_header(path, text, {wanted[i]}, literal_quotes ? kNoCharacter : '"').names;
    } catch (const std::runtime_error&) {
      if (i == 0) throw;
    }
  }
}

std::string column_of(const Names& header, const std::string& chosen, const Names& usual) {
  if (!chosen.empty()) return chosen;
  for (const std::string& name : usual) {
    if (std::ranges::count(header, name_key(name), name_key) > 0) return name;
  }
  return "";
}

}  // namespace tools
