#include "table_header.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "text_file.hpp"
#include "unicode.hpp"

namespace tools {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr size_t kNamesInMessage = 12;

// One way to read one line as the header.
struct Candidate {
  Header header{};
  size_t missing = 0;
};

// Where a name stands: spelled exactly or, failing that, in another case or spacing.
std::vector<size_t> find_column(const Names& names, const std::string& name) {
  const std::string key = name_key(name);
  std::vector<size_t> exact;
  std::vector<size_t> alike;
  for (size_t position = 0; position < names.size(); ++position) {
    if (names[position] == name) exact.push_back(position);
    if (name_key(names[position]) == key) alike.push_back(position);
  }
  return exact.empty() ? alike : exact;
}

Names missing_from(const Names& names, Names wanted) {
  std::erase_if(wanted, [&](const std::string& name) { return !find_column(names, name).empty(); });
  return wanted;
}

std::string list(const Names& names, const char* joint) {
  std::string text;
  for (size_t position = 0; position < std::min(names.size(), kNamesInMessage); ++position) {
    text += (position == 0 ? "" : joint) + excerpt(names[position]);
  }
  return names.size() > kNamesInMessage ? text + " and more" : text;
}

std::optional<Candidate> read_candidate(Cursor cursor, char separator, char quote,
                                        const ColumnChooser& choose) {
  Header header{.line = cursor.line};
  RecordReader reader(separator, quote);
  if (!reader.read(cursor, 0) || std::ranges::all_of(reader.fields(), &std::string::empty)) {
    return std::nullopt;
  }
  header.names.assign(reader.fields().begin(), reader.fields().end());
  header.separator = header.names.size() > 1 ? separator : kNoCharacter;
  header.body = cursor;
  return Candidate{header, missing_from(header.names, choose(header.names)).size()};
}

// Whether `next` looks more like the header that the user meant. Texts hold separators too, so
// among equals the first line of several columns is a better guess than the widest.
bool is_closer(const Candidate& next, const Candidate& best) {
  if (next.missing != best.missing) return next.missing < best.missing;
  return next.header.names.size() > best.header.names.size() &&
         (next.header.line == best.header.line || best.header.names.size() == 1);
}

Header closest_header(const std::string& path, std::string_view text, const ColumnChooser& choose,
                      const Dialect& dialect) {
  const std::string_view separators =
      dialect.separator == kNoCharacter ? kSeparators : std::string_view(&dialect.separator, 1);
  std::optional<Candidate> best;
  for (Cursor at{text}; !at.rest.empty() && at.line <= kLastHeaderLine; at.take_line()) {
    for (const char separator : separators) {
      std::optional<Candidate> next = read_candidate(at, separator, dialect.quote, choose);
      if (!next) continue;
      if (best && best->missing == 0 && next->missing == 0 && best->header.names.size() > 1 &&
          next->header.names.size() > 1) {
        throw std::runtime_error(
            at_line(path, at.line, "the header can be split at two different separators"));
      }
      if (!best || is_closer(*next, *best)) best = std::move(next);
    }
    if (best && best->missing == 0) break;
  }
  if (!best) throw std::runtime_error(path + " is empty, or has no header that can be read");
  return std::move(best->header);
}

// How many of the first rows a separator splits into the dialect's columns.
int64_t rows_that_fit(std::string_view text, char separator, const Dialect& dialect) {
  RecordReader reader(separator, dialect.quote);
  int64_t rows = 0;
  for (Cursor at{text}; !at.rest.empty() && at.line <= kLastHeaderLine && reader.read(at, 0);) {
    rows += reader.fields().size() == dialect.header.size();
  }
  return rows;
}

// Without a header, only the rows can show the separator. A space is the last resort.
char separator_of_rows(const std::string& path, std::string_view text, const Dialect& dialect) {
  if (dialect.separator != kNoCharacter || dialect.header.size() == 1) return dialect.separator;
  std::vector<std::pair<int64_t, char>> fits;
  for (const char separator : kSeparators) {
    fits.emplace_back(rows_that_fit(text, separator, dialect), separator);
  }
  std::ranges::sort(fits, std::greater());
  const int64_t spaced = rows_that_fit(text, ' ', dialect);
  if (spaced > fits[0].first) return ' ';
  if (fits[0].first > fits[1].first) return fits[0].second;
  const std::string columns = "its rows into " + std::to_string(dialect.header.size()) + " columns";
  throw std::runtime_error(
      path + (fits[0].first > 0 ? ": two separators split " + columns + "; see --separator"
                                : ": no usual separator splits " + columns +
                                      "; name every column in --header, or see --separator"));
}

}  // namespace

Header find_header(const std::string& path, std::string_view text, const ColumnChooser& choose,
                   const Dialect& dialect) {
  Header header = dialect.header.empty()
                      ? closest_header(path, text, choose, dialect)
                      : Header{.separator = separator_of_rows(path, text, dialect),
                               .names = dialect.header,
                               .line = 1,
                               .body = {text}};
  header.positions = positions_of(choose(header.names), header.names, path, header.line);
  return header;
}

std::vector<size_t> positions_of(const Names& wanted, const Names& names, const std::string& path,
                                 int64_t line) {
  if (const Names missing = missing_from(names, wanted); !missing.empty()) {
    throw MissingColumns(at_line(
        path, line,
        "no column is named " + list(missing, " or ") + "; the columns are " + list(names, ", ")));
  }
  const auto fail = [&](const std::string& message) {
    throw std::runtime_error(at_line(path, line, message));
  };
  std::vector<size_t> positions;
  for (const std::string& name : wanted) {
    const std::vector<size_t> places = find_column(names, name);
    if (places.size() > 1) {
      fail("columns " + std::to_string(places[0] + 1) + " and " + std::to_string(places[1] + 1) +
           " are both named " + excerpt(name) + "; rename one");
    }
    if (std::ranges::count(positions, places[0]) > 0) {
      fail("column " + excerpt(name) + " is chosen twice");
    }
    positions.push_back(places[0]);
  }
  return positions;
}

}  // namespace tools
