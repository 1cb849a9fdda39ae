#include "models/recommender/sparse.hpp"

#include <numeric>

#include "ops/operators.hpp"

namespace stw::models::recommender {
namespace {

// Where each row starts if entries with these rows are sorted, and where the last ends.
Array<int64_t> offsets_of(std::span<const int32_t> rows_of_entries, int64_t rows) {
  Array<int64_t> offsets(rows + 1);
  int64_t* ends = offsets.writable() + 1;
  for (const int32_t row : rows_of_entries) ++ends[row];
  std::partial_sum(ends, ends + rows, ends);
  return offsets;
}

void merge_repeats(Sparse& sparse) {
  int64_t* offsets = sparse.offsets.writable();
  int32_t* ids = sparse.ids.writable();
  float *weights = sparse.weights.writable(), *ratings = sparse.ratings.writable();
  const bool has_ratings = sparse.ratings.size() > 0;
  Vector<int32_t> last_place(static_cast<size_t>(sparse.columns), -1);
  int32_t kept = 0;
  for (int64_t row = 0, rows = sparse.rows(); row < rows; ++row) {
    const int64_t first = std::exchange(offsets[row], kept);
    for (int64_t entry = first; entry < offsets[row + 1]; ++entry) {
      int32_t& place = last_place[ids[entry]];
      const bool is_repeat = place >= offsets[row];
      if (!is_repeat) place = kept++;
      ids[place] = ids[entry];
      weights[place] = weights[entry] + (is_repeat && !has_ratings ? weights[place] : 0);
      if (has_ratings) ratings[place] = ratings[entry];
    }
  }
  offsets[sparse.rows()] = kept;
  sparse.ids.resize(kept);
  sparse.weights.resize(kept);
  if (has_ratings) sparse.ratings.resize(kept);
}

}  // namespace

Draft::Draft(const List& list)
    : ids(list.ids.begin(), list.ids.end()),
      weights(list.weights, list.weights + list.size()),
      ratings(list.ratings, list.ratings + (list.ratings ? list.size() : 0)) {}

void Draft::merge_repeats() {
  HashMap<int32_t, size_t> places(ids.size());
  for (size_t entry = 0; entry < ids.size(); ++entry) {
    const auto [found, is_new] = places.try_emplace(ids[entry], places.size());
    const size_t place = found->second;
    ids[place] = ids[entry];
    weights[place] = weights[entry] + (!is_new && ratings.empty() ? weights[place] : 0);
    if (!ratings.empty()) ratings[place] = ratings[entry];
  }
  ids.resize(places.size());
  weights.resize(places.size());
  if (!ratings.empty()) ratings.resize(places.size());
}

void Entries::append(int32_t row, const List& list) {
  rows.insert(rows.end(), list.ids.size(), row);
  ids.insert(ids.end(), list.ids.begin(), list.ids.end());
  weights.insert(weights.end(), list.weights, list.weights + list.size());
  if (list.ratings) ratings.insert(ratings.end(), list.ratings, list.ratings + list.size());
}

Sparse Sparse::grouped(const Entries& entries, int64_t rows, int64_t columns) {
  Sparse sparse = {.columns = columns,
                   .offsets = offsets_of(entries.rows, rows),
                   .ids = Array<int32_t>(entries.size()),
                   .weights = Array<float>(entries.size()),
                   .ratings = Array<float>(std::ssize(entries.ratings))};
  Vector<int32_t> next(sparse.offsets.begin(), sparse.offsets.end());
  for (int64_t entry = 0; entry < entries.size(); ++entry) {
    const int64_t place = next[entries.rows[entry]]++;
    sparse.ids.writable()[place] = entries.ids[entry];
    sparse.weights.writable()[place] = entries.weights[entry];
    if (!entries.ratings.empty()) sparse.ratings.writable()[place] = entries.ratings[entry];
  }
  merge_repeats(sparse);
  return sparse;
}

List Sparse::part(int64_t first, int64_t last) const {
  return {{ids.data() + first, static_cast<size_t>(last - first)},
          weights.data() + first,
          ratings.size() > 0 ? ratings.data() + first : nullptr};
}

std::vector<Rows> Sparse::cut(int64_t entries, Rows within) const {
  constexpr int64_t kRowCost = 4;  // in entries
  std::vector<Rows> runs;
  for (int64_t first = within.first, last = first; first < within.last; first = last) {
    while (last < within.last &&
           offsets[last] - offsets[first] + kRowCost * (last - first) < entries)
      ++last;
    runs.push_back({first, last});
  }
  return runs;
}

void Sparse::multiply(const float* values, const Tensor& table, Rows rows,
                      const Tensor& out) const {
  const int64_t first = offsets[rows.first], count = offsets[rows.last] - first;
  Vector<int64_t> starts(&offsets[rows.first], &offsets[rows.last]);
  for (int64_t& start : starts) start -= first;
  Host host;
  ops::embedding_bag_into(host, table, view_of(ids.data() + first, {count}),
                          view_of(starts.data(), {std::ssize(starts)}),
                          view_of(values + first, {count}), STW_REDUCE_SUM, {},
                          ops::slice(host, out, 0, rows.first, rows.last, 1));
}

Transposed::Transposed(const Sparse& by_rows)
    : Sparse{.columns = by_rows.rows(),
             .offsets = offsets_of(by_rows.ids, by_rows.columns),
             .ids = Array<int32_t>(by_rows.size())},
      places(static_cast<size_t>(by_rows.size())) {
  Vector<int32_t> next(offsets.begin(), offsets.end());
  for (int32_t row = 0, entry = 0; row < columns; ++row) {
    for (const int64_t end = by_rows.offsets[row + 1]; entry < end; ++entry) {
      const int64_t place = next[by_rows.ids[entry]]++;
      ids.writable()[place] = row;
      places[place] = entry;
    }
  }
}

Vector<int64_t> distinct(Vector<int64_t> rows) {
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  if (!rows.empty() && rows[0] < 0) rows.erase(rows.begin());
  return rows;
}

void Transposed::reorder(const float* values, Vector<float>& out) const {
  out.resize(places.size());
  std::ranges::transform(places, out.begin(), [&](int32_t place) { return values[place]; });
}

}  // namespace stw::models::recommender
