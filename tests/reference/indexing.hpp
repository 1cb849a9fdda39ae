// Every gather and scatter is a list of addresses, and one loop over it.
#pragma once

#include <strewn/operators.h>

#include "support/array.hpp"

namespace strewn::tests::reference {

inline constexpr int64_t kNowhere = -1;

// For each element of a gather's result or a scatter's source, its row-major place in the data.
struct Addresses {
  Shape shape;
  std::vector<int64_t> places;
};

Addresses slice_addresses(const Shape& data, const Array& indices, int64_t axis,
                          stw_index_mode mode = STW_INDEX_RAISE, int64_t batch_dims = 0);
Addresses coordinate_addresses(const Shape& data, const Array& indices, stw_index_mode mode,
                               int64_t batch_dims = 0);
Addresses element_addresses(const Shape& data, const Array& indices, int64_t axis,
                            stw_index_mode mode = STW_INDEX_RAISE);
Addresses strided_addresses(const Shape& shape, const Shape& strides);
Addresses broadcast_addresses(const Shape& data, const Shape& shape);

Shape packed_strides(const Shape& shape);
Shape broadcast_shape(const Shape& first, const Shape& second);

Array gather(const Array& data, const Addresses& addresses, double fill_value = 0);
Array broadcast(const Array& data, const Shape& shape);

struct Scattered {
  Array out;
  // The element of the source that a write, min or max kept; kNowhere for the old value.
  std::vector<int64_t> winners;
};
Scattered scatter(const Array& data, const Addresses& addresses, const Array& source,
                  stw_reduce reduce, bool include_self = true);

// How often the most popular place is named, and at least 1.
int64_t most_repeats(const Addresses& addresses, const Shape& data);

// Whether `challenger` replaces an earlier `holder` in a min or max.
bool beats(double challenger, double holder, stw_reduce reduce);

}  // namespace strewn::tests::reference
