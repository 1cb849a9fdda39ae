#include "table_header.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include "text_file.hpp"
#include "unicode.hpp"

namespace tools {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr int64_t kLastHeaderLine = 100;
constexpr size_t kNamesInMessage = 12;

// One way to read one line as the header.
struct Candidate {
  int64_t line = 0;
  Header header{};
  std::vector<std::string> missing;
};

// Where a name stands: spelled exactly or, failing that, in another case or spacing.
std::vector<size_t> find_column(const std::vector<std::string>& names, const std::string& name) {
  const std::string key = name_key(name);
  std::vector<size_t> exact;
  std::vector<size_t> alike;
  for (size_t position = 0; position < names.size(); ++position) {
    if (names[position] == name) exact.push_back(position);
    if (name_key(names[position]) == key) alike.push_back(position);
  }
  return exact.empty() ? alike : exact;
}

std::string list(const std::vector<std::string>& names, const char* joint) {
  std::string text;
  for (size_t position = 0; position < std::min(names.size(), kNamesInMessage); ++position) {
    text += (position == 0 ? "" : joint) + excerpt(names[position]);
  }
  return names.size() > kNamesInMessage ? text + " and more" : text;
}

std::optional<Candidate> read_candidate(Cursor cursor, char separator, char quote,
                                        const std::vector<std::string>& wanted) {
  Candidate candidate{.line = cursor.line, .missing = {}};
  RecordReader reader(separator, quote);
  if (!reader.read(cursor, 0) || std::ranges::all_of(reader.fields(), &std::string::empty)) {
    return std::nullopt;
  }
  Header& header = candidate.header;
  header.names.assign(reader.fields().begin(), reader.fields().end());
  header.separator = header.names.size() > 1 ? separator : kNoCharacter;
  header.body = cursor;
  for (const std::string& name : wanted) {
    if (find_column(header.names, name).empty()) candidate.missing.push_back(name);
  }
  return candidate;
}

Header locate_columns(const std::string& path, Candidate found,
                      const std::vector<std::string>& wanted) {
  const auto fail = [&](const std::string& message) {
    throw std::runtime_error(at_line(path, found.line, message));
  };
  Header& header = found.header;
  for (const std::string& name : wanted) {
    const std::vector<size_t> places = find_column(header.names, name);
    if (places.size() > 1) {
      fail("columns " + std::to_string(places[0] + 1) + " and " + std::to_string(places[1] + 1) +
           " are both named " + excerpt(name) + "; rename one");
    }
    if (std::ranges::count(header.positions, places[0]) > 0) {
      fail("column " + excerpt(name) + " is chosen twice");
    }
    header.positions.push_back(places[0]);
  }
  return std::move(header);
}

// Whether `next` looks more like the header that the user meant. Texts hold separators too, so
// among equals the first line of several columns is a better guess than the widest.
bool is_closer(const Candidate& next, const Candidate& best) {
  if (next.missing.size() != best.missing.size()) return next.missing.size() < best.missing.size();
  return next.header.names.size() > best.header.names.size() &&
         (next.line == best.line || best.header.names.size() == 1);
}

}  // namespace

Header find_header(const std::string& path, std::string_view text,
                   const std::vector<std::string>& wanted, char quote) {
  std::optional<Candidate> best;
  for (Cursor at{text}; !at.rest.empty() && at.line <= kLastHeaderLine; at.take_line()) {
    for (const char separator : kSeparators) {
      std::optional<Candidate> next = read_candidate(at, separator, quote, wanted);
      if (!next) continue;
      if (best && best->missing.empty() && next->missing.empty() && best->header.names.size() > 1 &&
          next->header.names.size() > 1) {
        throw std::runtime_error(
            at_line(path, at.line, "the header can be split at two different separators"));
      }
      if (!best || is_closer(*next, *best)) best = std::move(next);
    }
    if (best && best->missing.empty()) return locate_columns(path, std::move(*best), wanted);
  }
  if (!best) throw std::runtime_error(path + " is empty, or has no header that can be read");
  throw std::runtime_error(at_line(path, best->line,
                                   "no column is named " + list(best->missing, " or ") +
                                       "; the columns are " + list(best->header.names, ", ")));
}

}  // namespace tools
