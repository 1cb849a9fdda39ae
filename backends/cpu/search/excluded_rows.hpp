// The rows that a search passes over, as a hash set for each list.
#pragma once

#include "cpu/host.hpp"

namespace stw::cpu {

// Its memory follows the lists and not the table. Only rows that would enter a shortlist are looked
// up.
class ExcludedRows {
 public:
  // Checks the lists.
  explicit ExcludedRows(const stw_search_args& args);

  bool contains(int64_t query, int64_t row) const { return members_ > 0 && find(query, row); }

 private:
  struct Set;

  Set set_of(int64_t list) const;
  bool find(int64_t query, int64_t row) const;
  void insert(const stw_indices& excluded, int64_t first, int64_t count);

  int64_t lists_;
  int64_t members_ = 0;
  Scratch<int64_t> bounds_;
  Scratch<int64_t> slots_;
};

}  // namespace stw::cpu
