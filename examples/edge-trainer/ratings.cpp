#include "ratings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <optional>
#include <stdexcept>

#include "columns.hpp"
#include "ids.hpp"
#include "numbers.hpp"
#include "spreadsheet.hpp"
#include "table.hpp"
#include "unicode.hpp"

extern "C" {
#include "catalog.h"
}

namespace edge {
namespace {

using tools::column_of, tools::excerpt, tools::Names, tools::Table, tools::tidy;

// Every title takes the room of the longest.
constexpr size_t kMaxTitleBytes = 80;

double value_in(const Table& table, size_t column, const auto& parse, const char* kind) {
  if (const std::optional<double> value = parse(tidy(table.cell(column)))) return *value;
  throw std::runtime_error(table.locate(excerpt(table.cell(column)) + " is not " + kind));
}

Names read_titles(const Source& source, const Names& ids) {
  const Names header = tools::header_of(source.titles_path, {"title"}, source.literal_quotes);
  Names usual = tools::item_names();
  usual.insert(usual.begin(), source.item);
  usual.emplace_back("id");
  const std::string item = column_of(header, "", usual);
  Table table(source.titles_path, {item.empty() ? source.item : item, "title"},
              source.literal_quotes);
  Names titles(ids.size());
  while (table.next_row()) {
    const std::string id = tools::intact_id(table, 0, "item");
    const auto place = std::ranges::lower_bound(ids, id);
    if (place == ids.end() || *place != id) continue;
    const std::string title = tidy(table.cell(1));
    size_t end = std::min(title.size(), kMaxTitleBytes);
    while (!tools::starts_character(title[end])) --end;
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
      tools::header_of(source.path, source.user.empty() ? tools::user_names() : Names{source.user},
                       source.literal_quotes);
  const std::string item = column_of(header, source.item, tools::item_names());
  const std::string rating = column_of(header, source.rating, tools::rating_names());
  const std::string time = column_of(header, source.time, tools::time_names());
  source.item = item.empty() ? tools::item_names()[0] : item;
  Names columns = {column_of(header, source.user, tools::user_names()), source.item};
  if (!rating.empty() || !source.least_liked.empty()) {
    columns.push_back(rating.empty() ? tools::rating_names()[0] : rating);
  }
  if (!time.empty()) columns.push_back(time);
  if (rating.empty()) std::fputs("note: with no --rating column, every row is a like\n", stderr);
  if (time.empty()) std::fputs("note: with no --time column, rows count in their order\n", stderr);

  std::map<std::string, int32_t> items;
  std::map<std::string, std::vector<Row>> users;
  tools::GapCheck user_gaps, item_gaps;
  double total = 0, count = 0, highest = -HUGE_VAL;
  for (Table table(source.path, columns, source.literal_quotes); table.next_row(); ++count) {
    Row& row = users[tools::id_in(table, 0, "user", user_gaps, MAX_ID_BYTES)].emplace_back(
        &items[tools::id_in(table, 1, "item", item_gaps, MAX_ID_BYTES)], 0, 0);
    if (!rating.empty())
      row.rating = value_in(table, 2, tools::number_in, "a rating, as 4.5 or 1200");
    if (!time.empty()) {
      row.time = value_in(table, columns.size() - 1, tools::time_in,
                          "a number, or a date as 2026-12-31 or 2026-12-31 23:59");
    }
    total += row.rating;
    highest = std::max(highest, row.rating);
  }
  user_gaps.finish();
  item_gaps.finish();
  if (count == 0) throw std::runtime_error(source.path + " has no ratings");

  Ratings ratings;
  const std::optional<double> least = tools::number_in(source.least_liked);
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
