#include "models/recommender/row_changes.hpp"

#include "models/recommender/sparse.hpp"

namespace stw::models::recommender {

size_t RowChanges::place_of(int64_t row) {
  const auto [entry, is_new] = places_.try_emplace(row, rows_.size());
  if (!is_new) return entry->second;
  rows_.push_back(row);
  values_.resize(values_.size() + static_cast<size_t>(table_.width()));
  if (row < table_.rows()) {
    const Tensor present = table_.gather(view_of(&row, {1}));
    std::copy_n(present.data<float>(), table_.width(), values(entry->second));
  }
  return entry->second;
}

void RowChanges::prepare() {
  encoded_ = table_.encode(view_of(values_.data(), {std::ssize(rows_), table_.width()}));
}

void RowChanges::reserve(Table& table) const {
  if (!rows_.empty() || new_rows_ > table.rows()) table.reserve(new_rows_ - table.rows());
}

void RowChanges::apply(Table& table) const noexcept {
  table.resize(new_rows_);
  for (int64_t place = 0; place < std::ssize(rows_); ++place)
    table.write(rows_[place], encoded_, place);
}

}  // namespace stw::models::recommender
