#include "cuda/kernels/indices.hpp"

#include "cuda/kernels/layout.hpp"

namespace stw::cuda {
namespace {

// Later kernels trust these numbers, and whatever the offsets are, each is a segment or -1.
struct LabelSegments {
  __device__ void operator()(int64_t thread, int64_t threads) const {
    const stw_segments& segments = bounds.segments;
    const int64_t offsets = segments.offsets && !follows_fault(faults.record, faults.launch)
                                ? segments.offset_count
                                : 0;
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

void check_segments(Stream& stream, const stw_segments& segments, const stw_indices& indices) {
  const SegmentCheck check = {stream.faults(), Bounds(segments), indices};
  for_each(stream, check.places(), check);
}

void run(Stream& stream, const stw_label_segments_args& args) {
  const std::span labelings(args.labelings, static_cast<size_t>(args.count));
  Batch(stream, labelings, [](Batch& batch, const stw_labeling& labeling) {
    const stw_segments& segments = labeling.segments;
    launch(batch, std::max(segments.members, segments.offset_count),
           DespiteFault<LabelSegments>{
               {batch.faults(segments.offset_count), Bounds(segments), labeling.out}});
  }).run();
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
