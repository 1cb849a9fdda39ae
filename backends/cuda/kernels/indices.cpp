#include "cuda/kernels/indices.hpp"

#include "cuda/kernels/layout.hpp"

namespace stw::cuda {
namespace {

__device__ void check_offset(const Faults& faults, const stw_segments& segments, int64_t position) {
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

// Whether a member lies before the end of the last segment. It is safe with unchecked offsets.
__device__ bool is_in_segment(const Bounds& bounds, int64_t member) {
  const stw_segments& segments = bounds.segments;
  if (!segments.offsets || segments.offset_count == segments.count)
    return member < bounds[segments.count];
  return member + segments.base < read_integer(segments.offsets, segments.dtype, segments.count);
}

// Later kernels trust these numbers, and whatever the offsets are, each is a segment or -1.
struct LabelSegments {
  __device__ void operator()(int64_t thread, int64_t threads) const {
    const stw_segments& segments = bounds.segments;
    const int64_t offsets = segments.offsets && !follows_fault(faults) ? segments.offset_count : 0;
    for (int64_t i = thread; i < offsets; i += threads) check_offset(faults, segments, i);
    for (int64_t member = thread; member < segments.members; member += threads) {
      const int64_t segment = bounds.segment_of(member);
      out[member] = segment < segments.count ? segment : -1;
    }
  }

  Faults faults;
  Bounds bounds;
  int64_t* out;
};

struct Coordinates {
  int64_t limits[STW_MAX_NDIM], steps[STW_MAX_NDIM];
};

}  // namespace

void check_indices(Stream& stream, const stw_indices& indices, const int64_t* sources) {
  if (!indices.data) return;
  const Faults faults = stream.faults();
  for_each(stream, indices.count, [=] __device__(int64_t position) {
    if (!sources || sources[position] >= 0) checked_row(faults, indices, position);
  });
}

void check_segments(Batch& batch, const stw_segments& segments, const stw_indices& indices,
                    int64_t item) {
  const Bounds bounds(segments);
  const int64_t offsets = segments.offsets ? segments.offset_count : 0;
  const int64_t places = offsets + (indices.data ? segments.members : 0);
  const Faults faults = batch.faults(places, item);
  for_each(batch, places, [=] __device__(int64_t place) {
    if (place < offsets) return check_offset(faults, bounds.segments, place);
    const int64_t member = place - offsets;
    if (row_of(indices, read_index(indices, member)) == kBadRow && is_in_segment(bounds, member)) {
      report_index(faults, indices, member, offsets);
    }
  });
}

void run(Stream& stream, const stw_label_segments_args& args) {
  launch(stream, std::max(args.segments.members, args.segments.offset_count),
         DespiteFault<LabelSegments>{{stream.faults(), Bounds(args.segments), args.out}});
}

void run(Stream& stream, const stw_locate_args& args) {
  const Layout<2> layout(args.ndim, args.shape, {args.strides, args.steps});
  Coordinates coordinates = {};
  std::copy_n(args.limits, args.depth, coordinates.limits);
  std::copy_n(args.coordinate_steps, args.depth, coordinates.steps);
  const Faults faults = stream.faults();
  for_each(stream, layout.size(),
           [=, given = args.indices, depth = args.depth, out = args.out] __device__(int64_t place) {
             const auto offsets = layout.offsets(place);
             int64_t row = offsets[1];
             bool dropped = false;
             for (int64_t axis = 0; axis < depth; ++axis) {
               const int64_t position = offsets[0] + axis;
               const int64_t coordinate = apply_rule(given.rule.mode, read_index(given, position),
                                                     coordinates.limits[axis], given.rule);
               if (coordinate == kBadRow) {
                 stw_indices indices = given;
                 indices.limit = coordinates.limits[axis];
                 report_index(faults, indices, position);
               }
               dropped |= coordinate < 0;
               row += coordinate * coordinates.steps[axis];
             }
             out[place] = dropped ? -1 : row;
           });
}

}  // namespace stw::cuda
