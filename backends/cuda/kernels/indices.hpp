// Reads indices and offsets on the device, and reports the bad ones.
#pragma once

#include "contract/index_rules.hpp"
#include "cuda/kernels/batch.hpp"
#include "cuda/kernels/numbers.hpp"

namespace stw::cuda {

// Fetching and widening are separate, since a thread waits for a load only when it uses the value.
__device__ inline int64_t fetch_integer(const void* data, stw_dtype dtype, int64_t position) {
  if (dtype == STW_I64) return static_cast<const int64_t*>(data)[position];
  return static_cast<const uint32_t*>(data)[position];
}

__device__ inline int64_t widen_integer(int64_t fetched, stw_dtype dtype) {
  return dtype == STW_I32 ? static_cast<int32_t>(fetched) : fetched;
}

__device__ inline int64_t read_integer(const void* data, stw_dtype dtype, int64_t position) {
  return widen_integer(fetch_integer(data, dtype, position), dtype);
}

__device__ inline int64_t fetch_index(const stw_indices& indices, int64_t position) {
  return indices.data ? fetch_integer(indices.data, indices.dtype, position)
                      : position + indices.rule.base;
}

__device__ inline int64_t read_index(const stw_indices& indices, int64_t position) {
  return widen_integer(fetch_index(indices, position), indices.dtype);
}

// Negative if the index is dropped or bad.
__device__ inline int64_t row_of(const stw_indices& indices, int64_t index) {
  const uint64_t row = static_cast<uint64_t>(index) - static_cast<uint64_t>(indices.rule.base);
  if (row >= static_cast<uint64_t>(indices.limit))
    return apply_rule(indices.rule.mode, index, indices.limit, indices.rule);
  return static_cast<int64_t>(row) == indices.rule.skip ? -1 : static_cast<int64_t>(row);
}

__device__ __noinline__ inline void report_index(const Faults& faults, const stw_indices& indices,
                                                 int64_t position, int64_t first_rank = 0) {
  report(faults, first_rank + position,
         index_fault(indices, STW_FAULT_RANGE, position, read_index(indices, position)));
}

// Like `row_of`, but it reports a bad index.
__device__ inline int64_t checked_row(const Faults& faults, const stw_indices& indices,
                                      int64_t position, int64_t index) {
  const int64_t row = row_of(indices, index);
  if (row == kBadRow) report_index(faults, indices, position);
  return row;
}

__device__ inline int64_t checked_row(const Faults& faults, const stw_indices& indices,
                                      int64_t position) {
  return checked_row(faults, indices, position, read_index(indices, position));
}

// Where segments start and end, from 0. With unchecked offsets they may be anywhere.
struct Bounds {
  explicit Bounds(const stw_segments& given)
      : segments(given), length(given.members / std::max<int64_t>(given.count, 1)) {}

  __device__ int64_t operator[](int64_t segment) const {
    if (!segments.offsets) return segment * length;
    if (segment == segments.offset_count) return segment > 0 ? segments.members : 0;
    return std::max(read_integer(segments.offsets, segments.dtype, segment), segments.base) -
           segments.base;
  }

  // The segment that holds a member, or the count of segments if it is past the last one.
  __device__ int64_t segment_of(int64_t member) const {
    int64_t low = 0;
    for (int64_t high = segments.count; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      if ((*this)[middle + 1] <= member) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // Whether a member lies before the end of the last segment.
  __device__ bool covers(int64_t member) const {
    if (!segments.offsets || segments.offset_count == segments.count)
      return member < (*this)[segments.count];
    return member + segments.base < read_integer(segments.offsets, segments.dtype, segments.count);
  }

  int64_t longest() const { return segments.offsets ? segments.members : length; }

  stw_segments segments;
  int64_t length;  // of each, without offsets
};

// Checks all indices but those whose source is -1.
void check_indices(Stream& stream, const stw_indices& indices, const int64_t* sources = nullptr);

__device__ inline void check_offset(const Faults& faults, const stw_segments& segments,
                                    int64_t position) {
  const int64_t offset = read_integer(segments.offsets, segments.dtype, position);
  const int64_t before =
      position == 0 ? segments.base : read_integer(segments.offsets, segments.dtype, position - 1);
  const int64_t end = segments.members + segments.base;
  stw_fault_kind kind = STW_FAULT_NONE;
  if (position == 0 && offset != before) {
    kind = STW_FAULT_FIRST;
  } else if (offset < before) {
    kind = STW_FAULT_DECREASING;
  } else if (offset > end) {
    kind = STW_FAULT_PAST_END;
  } else if (segments.covering && position == segments.count && offset != end) {
    kind = STW_FAULT_LAST;
  }
  if (kind != STW_FAULT_NONE)
    report(faults, position, offset_fault(segments, kind, position, offset, before));
}

// Checks the offsets, and then the indices, if any, of the segments' members: one at each place.
struct SegmentCheck {
  STW_PORTABLE int64_t offsets() const {
    return bounds.segments.offsets ? bounds.segments.offset_count : 0;
  }
  STW_PORTABLE int64_t places() const {
    return offsets() + (indices.data ? bounds.segments.members : 0);
  }

  __device__ void operator()(int64_t place) const {
    if (place < offsets()) return check_offset(faults, bounds.segments, place);
    const int64_t member = place - offsets();
    const int64_t row = row_of(indices, read_index(indices, member));
    if (rows.data) rows.set(member, static_cast<uint64_t>(std::max<int64_t>(row, -1)));
    if (row == kBadRow && bounds.covers(member)) report_index(faults, indices, member, offsets());
  }

  Faults faults;
  Bounds bounds;
  stw_indices indices;
  Numbers rows = {};  // if given, it gets the row of each member, or all ones
};

void check_segments(Stream& stream, const stw_segments& segments, const stw_indices& indices);

}  // namespace stw::cuda
