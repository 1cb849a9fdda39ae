#include "models/recommender/forgetting.hpp"

#include "models/recommender/training.hpp"

namespace stw::models::recommender {
namespace {

// Those of `rows` rows that any of the lists names, in order.
Vector<int64_t> named(int64_t rows, std::initializer_list<std::span<const int32_t>> lists) {
  Vector<bool> is_named(static_cast<size_t>(rows));
  for (const auto list : lists) {
    for (const int32_t row : list) is_named[row] = true;
  }
  Vector<int64_t> kept;
  for (int64_t row = 0; row < rows; ++row) {
    if (is_named[row]) kept.push_back(row);
  }
  return kept;
}

// Replaces each row by its place in `kept`.
void renumber(std::span<int32_t> rows, std::span<const int64_t> kept) {
  Vector<int32_t> places(kept.empty() ? 0 : static_cast<size_t>(kept.back() + 1));
  for (int32_t place = 0; place < std::ssize(kept); ++place) places[kept[place]] = place;
  for (int32_t& row : rows) row = places[row];
}

Entries entries_of(const Lists& lists, std::span<const int64_t> rows, int64_t columns) {
  Entries entries;
  for (int32_t place = 0; place < std::ssize(rows); ++place)
    entries.append(place, lists.at(rows[place], columns));
  return entries;
}

// Rows past the table's end are left out.
Table rows_of(const Table& table, std::span<const int64_t> rows) {
  const int64_t count = std::ranges::lower_bound(rows, table.rows()) - rows.begin();
  return Table(frozen(table.gather(view_of(rows.data(), {count}))));
}

// A model that has no events left knows nothing of its items but their features.
State blank(State state, const TrainingSet& set) {
  const int64_t items = set.ids[STW_ITEMS].rows(), width = state.ranker.width();
  state.sides[STW_ITEMS].ids = set.ids[STW_ITEMS];
  state.sides[STW_ITEMS].features = Lists(
      Sparse::grouped(set.features[STW_ITEMS], items, set.feature_names[STW_ITEMS].rows()), false);
  state.ranker = {.popularity = Array<float>(items),
                  .biases = Array<float>(items),
                  .vectors = Table(items, width),
                  .user_map = Table(width, width),
                  .feature_vectors = {Table(0, width), Table(0, width)}};
  state.fitted_rows = 0;
  if (!state.rater) return state;
  const int64_t rated_width = state.rater->width();
  state.rater = Rater();
  for (const stw_side side : {STW_USERS, STW_ITEMS})
    state.rater->sides[side] = {set.ids[side].rows(), rated_width};
  return state;
}

}  // namespace

State with_users(State state, std::span<const int64_t> kept) {
  State::Side& users = state.sides[STW_USERS];
  const int64_t count = std::ssize(kept), items = state.ranker.items();
  Entries features = entries_of(users.features, kept, users.feature_names.rows());
  const Vector<int64_t> names = named(users.feature_names.rows(), {features.ids});
  renumber(features.ids, names);
  users = {users.ids.subset(kept), users.feature_names.subset(names),
           Lists(Sparse::grouped(features, count, std::ssize(names)), false)};
  state.histories = Lists(Sparse::grouped(entries_of(state.histories, kept, items), count, items),
                          state.rater.has_value());
  Table& feature_vectors = state.ranker.feature_vectors[STW_USERS];
  feature_vectors = rows_of(feature_vectors, names);
  if (!state.rater) return state;

  Rater::Side& rated = state.rater->sides[STW_USERS];
  Array<float> masses(count);
  for (int64_t place = 0; place < count; ++place)
    masses.writable()[place] = rated.masses[kept[place]];
  rated.masses = masses;
  rated.vectors = rows_of(rated.vectors, kept);
  rated.feature_vectors = rows_of(rated.feature_vectors, names);
  return state;
}

State fitted_afresh(const State& state) {
  TrainingSet set = TrainingSet::of(state);
  Entries& features = set.features[STW_ITEMS];
  const Vector<int64_t> items = named(state.ranker.items(), {set.events.ids, features.rows});
  renumber(set.events.ids, items);
  renumber(features.rows, items);
  set.ids[STW_ITEMS] = set.ids[STW_ITEMS].subset(items);
  return set.events.size() > 0 ? Training(state.options, std::move(set)).result()
                               : blank(state, set);
}

}  // namespace stw::models::recommender
