#include "models/recommender/lists.hpp"

namespace stw::models::recommender {

Lists::Lists(const Sparse& sparse, bool has_ratings)
    : starts_(sparse.offsets),
      sizes_(sparse.rows()),
      ids_(sparse.ids),
      weights_(sparse.weights),
      ratings_(sparse.ratings),
      has_ratings_(has_ratings) {
  starts_.resize(sparse.rows());
  for (int64_t row = 0; row < sparse.rows(); ++row)
    sizes_.writable()[row] = static_cast<int32_t>(sparse[row].size());
  rooms_ = sizes_;
}

Lists::Lists(const ModelFile& file, const std::string& prefix, bool has_ratings)
    : starts_(file.array<int64_t>(prefix + "starts")),
      sizes_(file.array<int32_t>(prefix + "sizes", starts_.size())),
      rooms_(file.array<int32_t>(prefix + "rooms", starts_.size())),
      ids_(file.array<int32_t>(prefix + "ids")),
      weights_(file.array<float>(prefix + "weights", ids_.size())),
      has_ratings_(has_ratings) {
  if (has_ratings) ratings_ = file.array<float>(prefix + "ratings", ids_.size());
}

void Lists::save(io::Archive& archive, const std::string& prefix) const {
  archive.tensors.set(prefix + "starts", starts_.snapshot());
  archive.tensors.set(prefix + "sizes", sizes_.snapshot());
  archive.tensors.set(prefix + "rooms", rooms_.snapshot());
  archive.tensors.set(prefix + "ids", ids_.snapshot());
  archive.tensors.set(prefix + "weights", weights_.snapshot());
  if (has_ratings_) archive.tensors.set(prefix + "ratings", ratings_.snapshot());
}

List Lists::at(int64_t row, int64_t columns) const {
  if (row < 0 || row >= starts_.size()) return {};
  const int64_t start = starts_[row], size = sizes_[row];
  if (start < 0 || size < 0 || size > rooms_[row] || rooms_[row] > ids_.size() - start)
    fail_damaged();
  const List list = {{ids_.data() + start, static_cast<size_t>(size)},
                     weights_.data() + start,
                     has_ratings_ ? ratings_.data() + start : nullptr};
  uint32_t highest = 0;
  for (const int32_t id : list.ids) highest = std::max(highest, static_cast<uint32_t>(id));
  if (size > 0 && highest >= columns) fail_damaged();
  return list;
}

bool Lists::is_empty() const {
  return std::ranges::all_of(sizes_, [](int32_t size) { return size == 0; });
}

Entries Lists::entries(int64_t rows, int64_t columns) const {
  Entries entries;
  for (int32_t row = 0; row < rows; ++row) {
    const List list = at(row, columns);
    if (entries.size() + list.size() > ids_.size()) fail_damaged();
    entries.append(row, list);
  }
  return entries;
}

void Lists::reserve(const Changes& changes) {
  if (changes.empty()) return;
  int64_t more_rows = 0, more_entries = 0;
  for (const auto& [row, draft] : changes) {
    at(row, INT32_MAX);
    more_rows = std::max(more_rows, row + 1 - starts_.size());
    if (std::ssize(draft.ids) > room(row)) more_entries += room_for(std::ssize(draft.ids));
  }
  starts_.reserve(more_rows);
  sizes_.reserve(more_rows);
  rooms_.reserve(more_rows);
  ids_.reserve(more_entries);
  weights_.reserve(more_entries);
  if (has_ratings_) ratings_.reserve(more_entries);
}

void Lists::apply(const Changes& changes) noexcept {
  for (const auto& [row, draft] : changes) {
    if (row >= starts_.size()) {
      starts_.resize(row + 1);
      sizes_.resize(row + 1);
      rooms_.resize(row + 1);
    }
    const int64_t size = std::ssize(draft.ids), old_start = starts_[row];
    const int64_t old_size = std::exchange(sizes_.writable()[row], static_cast<int32_t>(size));
    if (size > room(row)) {
      starts_.writable()[row] = ids_.size();
      rooms_.writable()[row] = static_cast<int32_t>(room_for(size));
    }
    const auto write = [&, row = row](auto& array, const auto& values) {
      array.resize(std::max(array.size(), starts_[row] + room(row)));
      std::fill_n(array.writable() + old_start, old_size, 0);
      std::ranges::copy(values, array.writable() + starts_[row]);
    };
    write(ids_, draft.ids);
    write(weights_, draft.weights);
    if (has_ratings_) write(ratings_, draft.ratings);
  }
}

}  // namespace stw::models::recommender
