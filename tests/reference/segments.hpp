// Reductions over groups of rows.
#pragma once

#include "reference/indexing.hpp"

namespace strewn::tests::reference {

// The rows of each segment, in the order in which they are reduced.
using Segments = std::vector<std::vector<int64_t>>;

Segments segments_by_ids(const Array& ids, int64_t count);
Segments segments_by_offsets(const Array& offsets, const Array& order);

// Offsets and order.
Arrays grouping(const Segments& segments);
// The result, and for a min or max the positions.
Arrays segment_reduce(const Array& data, const Segments& segments, stw_reduce reduce,
                      double fill_value);
Array segment_softmax(const Array& data, const Segments& segments);

}  // namespace strewn::tests::reference
