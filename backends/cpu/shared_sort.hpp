// What the two forms of the sort kernel share: how threads go over the rows, and over one long row.
#pragma once

#include "cpu/host.hpp"
#include "cpu/numbers.hpp"

namespace stw::cpu {

// Either all threads work on each row, or each has rows of its own.
struct SortPlan {
  explicit SortPlan(const stw_ordering& ordering);

  // Calls `visit(rows, first, worker)` on each batch of rows, which starts at element `first`.
  template <class Visit>
  void for_each_batch(const stw_ordering& ordering, const Visit& visit) const {
    parallel_ranges(ordering.rows, across_rows, [&](int64_t start, int64_t last, int64_t worker) {
      for_each_piece(start, last, rows_at_once, [&](int64_t row, int64_t count) {
        stw_ordering rows = ordering;
        rows.rows = count;
        rows.data = advance(ordering.data, ordering.dtype, row * ordering.length);
        visit(rows, row * ordering.length, worker);
      });
    });
  }

  int64_t within_row = 1;
  int64_t across_rows = 1;
  int64_t rows_at_once = 1;
};

// A row that is sorted by keys, of a type that simd/sort.hpp takes.
class SharedRow {
 public:
  // Writes the keys of some elements.
  virtual void make_keys(int64_t first, int64_t count, void* keys) const = 0;
  // Moves a key to the nearest one at which the row may be cut.
  virtual void align_splitter(void* /*key*/) const {}
  // Sorts keys [start, end), and may use the same places of the spare ones.
  virtual void finish(int64_t start, int64_t end) const = 0;

 protected:
  ~SharedRow() = default;

  void sort_in_shares(int64_t length, int64_t workers, stw_dtype key_type, void* keys,
                      void* spare) const;
};

// Of rows that are not empty.
void argsort(const stw_ordering& ordering, int64_t base, int64_t* out);

}  // namespace stw::cpu
