// New values for some rows of a table, which are worked out in f32 while readers go on.
#pragma once

#include "models/common/table.hpp"

namespace stw::models::recommender {

class RowChanges {
 public:
  // `rows` is how many the table will have.
  RowChanges(const Table& table, int64_t rows) : table_(table), new_rows_(rows) {}

  std::span<const int64_t> rows() const { return rows_; }
  // The row's place among the changed ones. It starts with the table's values, or with zeros.
  size_t place_of(int64_t row);
  // Valid until the next `place_of`.
  float* values(size_t place) { return &values_[place * static_cast<size_t>(table_.width())]; }

  void prepare();
  void reserve(Table& table) const;
  void apply(Table& table) const noexcept;

 private:
  const Table& table_;
  int64_t new_rows_;
  HashMap<int64_t, size_t> places_;
  Vector<int64_t> rows_;
  Vector<float> values_;
  Tensor encoded_;
};

}  // namespace stw::models::recommender
