// Sorting, searching and counting.
#pragma once

#include "reference/indexing.hpp"

namespace strewn::tests::reference {

struct Ordering {
  bool descending = false;
  bool nan_last = false;

  bool precedes(double first, double second) const;
};

Array argsort(const Array& data, int64_t axis, Ordering ordering);
Array invert_permutation(const Array& permutation, int64_t axis);
// Values and positions. `excluded` holds one list for each row, or no list at all.
Arrays top_k(const Array& data, const std::vector<Values>& excluded, int64_t k, int64_t axis,
             Ordering ordering);
// Values, inverse and counts.
Arrays unique(const Array& data);
Array cumsum(const Array& data, int64_t axis, bool exclusive, bool reverse);
Array searchsorted(const Array& sorted, const Array& values, bool right);

}  // namespace strewn::tests::reference
