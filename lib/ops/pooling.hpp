// Pooling reduces runs of a table's rows without gathering them first. Embedding bags and segment
// reductions are both poolings. A segment's "members" are the positions in its run.
#pragma once

#include "ops/destination.hpp"
#include "ops/internal.hpp"

namespace stw::ops {

struct Segments {
  Tensor offsets;       // contiguous; or null, for segments of equal length
  stw_segments layout;  // `described` adds the fields that come from `offsets`

  stw_segments described() const {
    stw_segments segments = layout;
    if (!offsets) return segments;
    segments.offsets = offsets.data();
    segments.dtype = offsets.dtype();
    segments.offset_count = offsets.size();
    return segments;
  }
};

// Segments whose offsets include the end, as in CSR, and which must cover all `members`.
Segments covering_segments(Context& context, const Tensor& offsets, int64_t members);

// The segment id of each member, or -1 for one in no segment.
Tensor label_segments(Context& context, const Segments& segments);

struct Pooling {
  Tensor table;    // [rows, width], plain or quantised
  Tensor indices;  // contiguous; or null, for all rows in order
  stw_index_rule rule = kPositions;
  Segments segments;
  Tensor weights;  // contiguous, in the compute type; or null. Only a sum gives them a gradient
  bool sparse = false;  // whether the table's gradient stays row-sparse
  bool scale_by_frequency = false;
  int64_t frozen_row = -1;  // a row, from 0, that is pooled as usual but gets no gradient

  int64_t width() const { return table.shape()[1]; }
};

struct PoolOptions {
  stw_reduce reduce;
  stw_dtype dtype;  // of the result
  double fill_value = 0;
  // For a min or max: which member of the first pooling won each element, or -1.
  Tensor* winners = nullptr;
};

// Gives the results side by side, as [segments, sum of widths]. STW_REDUCE_PROD is not recorded.
Tensor pool(Context& context, std::span<const Pooling> poolings, const PoolOptions& options,
            const Destination& destination = {});

}  // namespace stw::ops
