// A sparse matrix by rows, as a fit holds its events.
#pragma once

#include <vector>

#include "core/context.hpp"
#include "models/common/array.hpp"

namespace stw::models::recommender {

// One row: a user's events, an item's neighbours, or the features of either.
struct List {
  int64_t size() const { return std::ssize(ids); }

  std::span<const int32_t> ids;
  const float* weights = nullptr;
  const float* ratings = nullptr;  // or null
};

// A list that is being made.
struct Draft {
  Draft() = default;
  explicit Draft(const List& list);
  List list() const { return {ids, weights.data(), ratings.empty() ? nullptr : ratings.data()}; }
  // By the rule of `Sparse::grouped`.
  void merge_repeats();

  Vector<int32_t> ids;
  Vector<float> weights, ratings;
};

// Entries in the order of their coming. `ratings` is empty if they have none.
struct Entries {
  int64_t size() const { return std::ssize(rows); }
  void append(int32_t row, const List& list);

  Vector<int32_t> rows, ids;
  Vector<float> weights, ratings;
};

struct Rows {
  int64_t first, last;
};

struct Sparse {
  // Each row has its ids in the order of their first entries. The weights of a repeated id add up,
  // unless there are ratings: then its last entry counts.
  static Sparse grouped(const Entries& entries, int64_t rows, int64_t columns);

  int64_t rows() const { return offsets.size() - 1; }
  int64_t size() const { return ids.size(); }
  List operator[](int64_t row) const { return part(offsets[row], offsets[row + 1]); }
  List all() const { return part(0, size()); }
  List part(int64_t first, int64_t last) const;

  // Runs of rows with about that many entries each.
  std::vector<Rows> cut(int64_t entries, Rows within) const;
  std::vector<Rows> cut(int64_t entries) const { return cut(entries, {0, rows()}); }
  // Writes these rows of its product with `table`, with `values` as its entries.
  void multiply(const float* values, const Tensor& table, Rows rows, const Tensor& out) const;

  int64_t columns = 0;
  Array<int64_t> offsets;
  Array<int32_t> ids;
  Array<float> weights, ratings;
};

// The same entries by columns. It has no values of its own: `places` says where each one's are.
struct Transposed : Sparse {
  Transposed() = default;
  explicit Transposed(const Sparse& by_rows);
  void reorder(const float* values, Vector<float>& out) const;

  Vector<int32_t> places;
};

// The rows that were found, in order and once each.
Vector<int64_t> distinct(Vector<int64_t> rows);

// Where the recommender's operators run: on the CPU's own kernels, so that the modules which are
// installed do not change a model.
struct Host : Context {
  Host() { forced_provider = &registry::cpu(); }
};

// For an operator to read.
template <class T>
Tensor view_of(const T* values, const Shape& shape) {
  return read_only_view(values, kDtypeOf<T>, shape);
}

}  // namespace stw::models::recommender
