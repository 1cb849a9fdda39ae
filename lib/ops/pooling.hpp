// Reducing runs of rows without gathering them first, which is what bags and segments both do.
#pragma once

#include "ops/destination.hpp"
#include "ops/internal.hpp"

namespace stw::ops {

struct Segments {
  Tensor offsets;       // contiguous; or null, for runs of one length
  stw_segments layout;  // but for what the offsets themselves say

  stw_segments described() const {
    stw_segments segments = layout;
    if (!offsets) return segments;
    segments.offsets = offsets.data();
    segments.dtype = offsets.dtype();
    segments.offset_count = offsets.size();
    return segments;
  }
};

// By offsets that run from the first of `members` to past the last.
Segments covering_segments(Context& context, const Tensor& offsets, int64_t members);

// The segment of each member, or -1.
Tensor label_segments(Context& context, const Segments& segments);

struct Pooling {
  Tensor table;    // [rows, width], plain or quantised
  Tensor indices;  // contiguous; or null, for all rows in order
  stw_index_rule rule = kPositions;
  Segments segments;
  Tensor weights;       // contiguous, in the compute type; or null. Recorded only in a sum
  bool sparse = false;  // whether the table's gradient stays row-sparse
  bool scale_by_frequency = false;
  int64_t frozen_row = -1;  // from 0: it counts like any other, but gets no gradient

  int64_t width() const { return table.shape()[1]; }
};

struct PoolOptions {
  stw_reduce reduce;
  stw_dtype dtype;  // of the result
  double fill_value = 0;
  Tensor* winners = nullptr;  // of the first pooling: the member that won each element, or -1
};

// The results side by side, as [segments, sum of widths]. A product is not recorded.
Tensor pool(Context& context, std::span<const Pooling> poolings, const PoolOptions& options,
            const Destination& destination = {});

}  // namespace stw::ops
