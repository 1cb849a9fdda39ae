#include "ratings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <optional>
#include <stdexcept>

#include "numbers.hpp"
#include "spreadsheet.hpp"
#include "table.hpp"
#include "text_file.hpp"
#include "unicode.hpp"

extern "C" {
#include "shelf.h"
}

namespace edge {
namespace {

using examples::excerpt, examples::Table, examples::tidy;
using Names = std::vector<std::string>;

// Every title takes the room of the longest.
constexpr size_t kMostTitleBytes = 80;

Names user_names() { return {"user", "userId", "user_id", "user id"}; }
Names item_names() {
  return {"item", "itemId", "item_id", "item id", "movie", "movieId", "movie_id", "movie id"};
}
Names rating_names() { return {"rating", "ratings", "score", "stars"}; }
Names time_names() { return {"timestamp", "time", "date"}; }

// The names in the header, which is the first line that has one of `wanted`.
Names header_of(const Source& source, const std::string& path, const Names& wanted) {
  const std::string text = examples::read_text_file(path);
  const char quote = source.literal_quotes ? examples::kNoCharacter : '"';
  for (size_t i = wanted.size() - 1;; --i) {
    try {
      return examples::find_header(path, text, {wanted[i]}, quote).names;
    } catch (const std::runtime_error&) {
      if (i == 0) throw;
    }
  }
}

// The column that was `chosen`, or else the first of the `usual` that is there, or "".
std::string column_of(const Names& header, const std::string& chosen, const Names& usual) {
  if (!chosen.empty()) return chosen;
  for (const std::string& name : usual) {
    if (std::ranges::count(header, examples::name_key(name), examples::name_key) > 0) return name;
  }
  return "";
}

// Ids that a spreadsheet has rewritten would merge with each other, or match nothing.
std::string intact_id(const Table& table, size_t column, const std::string& kind) {
  const std::string id = tidy(table.cell(column));
  const std::string damage = examples::is_short_date(id)
                                 ? "was made a date by a spreadsheet; export it again from its "
                                   "source, with that column as text"
                                 : examples::damage_to(id);
  if (damage.empty()) return without_point_zero(examples::written_out(id));
  throw std::runtime_error(table.locate("the " + kind + " " + excerpt(id) + " " + damage));
}

std::string id_in(const Table& table, size_t column, const std::string& kind,
                  examples::GapCheck& gaps) {
  std::string id = intact_id(table, column, kind);
  if (id.empty()) throw std::runtime_error(table.locate("the " + kind + " is missing"));
  if (id.size() > MOST_ID_BYTES) {
    throw std::runtime_error(table.locate("the " + kind + " " + excerpt(id) + " has over " +
                                          std::to_string(MOST_ID_BYTES) + " bytes"));
  }
  gaps.add(table, kind, id);
  return id;
}

double value_in(const Table& table, size_t column, const auto& parse, const char* kind) {
  if (const std::optional<double> value = parse(tidy(table.cell(column)))) return *value;
  throw std::runtime_error(table.locate(excerpt(table.cell(column)) + " is not " + kind));
}

Names read_titles(const Source& source, const Names& ids) {
  const Names header = header_of(source, source.titles_path, {"title"});
  Names usual = item_names();
  usual.insert(usual.begin(), source.item);
  usual.emplace_back("id");
  const std::string item = column_of(header, "", usual);
  Table table(source.titles_path, {item.empty() ? source.item : item, "title"},
              source.literal_quotes);
  Names titles(ids.size());
  while (table.next_row()) {
    const std::string id = intact_id(table, 0, "item");
    const auto place = std::ranges::lower_bound(ids, id);
    if (place == ids.end() || *place != id) continue;
    const std::string title = tidy(table.cell(1));
    size_t end = std::min(title.size(), kMostTitleBytes);
    while (!examples::starts_character(title[end])) --end;
    titles[place - ids.begin()] = title.substr(0, end);
  }
  if (std::ranges::all_of(titles, &std::string::empty)) {
    throw std::runtime_error(source.titles_path + " has no title for any item that was rated");
  }
  return titles;
}

struct Row {
  const int32_t* item;
  double rating, time;
};

}  // namespace

Ratings read_ratings(Source source) {
  const Names header =
      header_of(source, source.path, source.user.empty() ? user_names() : Names{source.user});
  const std::string item = column_of(header, source.item, item_names());
  const std::string rating = column_of(header, source.rating, rating_names());
  const std::string time = column_of(header, source.time, time_names());
  source.item = item.empty() ? item_names()[0] : item;
  Names columns = {column_of(header, source.user, user_names()), source.item};
  if (!rating.empty() || !source.least_liked.empty()) {
    columns.push_back(rating.empty() ? rating_names()[0] : rating);
  }
  if (!time.empty()) columns.push_back(time);
  if (rating.empty()) std::fputs("note: with no --rating column, every row is a like\n", stderr);
  if (time.empty()) std::fputs("note: with no --time column, rows count in their order\n", stderr);

  std::map<std::string, int32_t> items;
  std::map<std::string, std::vector<Row>> users;
  examples::GapCheck user_gaps, item_gaps;
  double total = 0, count = 0, highest = -HUGE_VAL;
  for (Table table(source.path, columns, source.literal_quotes); table.next_row(); ++count) {
    Row& row = users[id_in(table, 0, "user", user_gaps)].emplace_back(
        &items[id_in(table, 1, "item", item_gaps)], 0, 0);
    if (!rating.empty()) row.rating = value_in(table, 2, number_in, "a rating, as 4.5 or 1200");
    if (!time.empty()) {
      row.time = value_in(table, columns.size() - 1, time_in,
                          "a number, or a date as 2026-12-31 or 2026-12-31 23:59");
    }
    total += row.rating;
    highest = std::max(highest, row.rating);
  }
  user_gaps.finish();
  item_gaps.finish();
  if (count == 0) throw std::runtime_error(source.path + " has no ratings");

  Ratings ratings;
  const std::optional<double> least = number_in(source.least_liked);
  if (!least && !source.least_liked.empty()) throw std::runtime_error("--liked takes a number");
  ratings.least_liked = least.value_or(std::min(total / count, highest));
  for (auto& [id, row] : items) {
    row = static_cast<int32_t>(ratings.ids.size());
    ratings.ids.push_back(id);
  }
  for (auto& [user, rows] : users) {
    std::ranges::stable_sort(rows, {}, &Row::time);
    History& history = ratings.histories.emplace_back();
    for (const Row& row : rows) history.push_back({*row.item, row.rating >= ratings.least_liked});
  }
  if (!source.titles_path.empty()) ratings.titles = read_titles(source, ratings.ids);
  return ratings;
}

}  // namespace edge
