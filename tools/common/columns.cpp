#include "columns.hpp"

#include <algorithm>

#include "table_header.hpp"
#include "text_file.hpp"
#include "unicode.hpp"

namespace tools {
namespace {

Names with_ids(const Names& things) {
  Names names;
  for (const std::string& thing : things) {
    for (const char* suffix : {"", "Id", "_id", " id", "-id"}) names.push_back(thing + suffix);
  }
  return names;
}

}  // namespace

Names text_names() {
  return {"text",   "texts",   "sentence",    "message",   "body",  "content",
          "review", "comment", "description", "utterance", "query", "tweet"};
}
Names label_names() {
  return {"label", "labels",    "category", "categories", "class", "intent",
          "topic", "sentiment", "tag",      "tags",       "target"};
}
Names user_names() { return with_ids({"user", "customer"}); }
Names item_names() { return with_ids({"item", "movie", "product", "book", "song", "track"}); }
Names rating_names() { return {"rating", "ratings", "score", "stars"}; }
Names weight_names() { return {"weight", "count", "plays"}; }
Names time_names() { return {"timestamp", "time", "date"}; }

Names header_of(const std::string& path, const Names& wanted, bool literal_quotes) {
  TextStream stream(path);
  stream.read_ahead(kLastHeaderLine);
  const auto any_wanted = [&](const Names& header) {
    const std::string found = column_of(header, "", wanted);
    return Names{found.empty() ? wanted[0] : found};
  };
  const Dialect dialect{.quote = literal_quotes ? kNoCharacter : '"'};
  return find_header(path, stream.cursor.rest, any_wanted, dialect).names;
}

std::string column_of(const Names& header, const std::string& chosen, const Names& usual) {
  if (!chosen.empty()) return chosen;
  for (const std::string& name : usual) {
    if (std::ranges::count(header, name_key(name), name_key) > 0) return name;
  }
  return "";
}

}  // namespace tools
