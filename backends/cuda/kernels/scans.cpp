// Running sums, and the coordinates of a mask's true elements, which a running sum places.

#include <functional>
#include <numeric>

#include "cuda/kernels/axis.hpp"
#include "cuda/kernels/packs.hpp"

namespace stw::cuda {
namespace {

template <class Total>
struct RunningSum {
  using State = Total;

  __device__ int64_t offset_of(const Place& place) const {
    return args.reverse ? place.offset + (args.length - 1 - 2 * place.along) * args.inner
                        : place.offset;
  }
  __device__ State read(const Place& place) const {
    return load_element<Total>(args.data, args.dtype, offset_of(place));
  }
  __device__ State combine(State a, State b) const { return plus(a, b); }
  __device__ void write(const Place& place, State before, State after) const {
    store_element(args.out, sum_type(args.dtype), offset_of(place),
                  args.exclusive ? before : after);
  }

  stw_scan_args args;
};

struct RunningSumBySegment {
  struct State {
    double total;
    stw_bool restarted;  // a segment starts within these members, and the total is from there
  };

  __device__ int64_t member_at(int64_t step) const {
    return args.reverse ? args.segments.members - 1 - step : step;
  }
  __device__ bool starts_segment(int64_t step) const {
    return step == 0 || labels[member_at(step)] != labels[member_at(step - 1)];
  }

  __device__ State read(const Place& place) const {
    return {load_element<double>(args.data, args.dtype, member_at(place.along)),
            starts_segment(place.along)};
  }
  __device__ State combine(const State& a, const State& b) const {
    return b.restarted ? b : State{a.total + b.total, a.restarted};
  }
  __device__ void write(const Place& place, const State& before, const State& /*after*/) const {
    store_element(args.out, args.dtype, member_at(place.along),
                  starts_segment(place.along) ? 0 : before.total);
  }

  stw_segment_scan_args args;
  const int64_t* labels;
};

struct Compacting {
  using State = int64_t;

  __device__ State read(const Place& place) const { return mask[place.offset] != 0; }
  __device__ State combine(State a, State b) const { return a + b; }

  __device__ void write(const Place& place, State before, State after) const {
    if (after == before || before >= count) return;
    int64_t rest = place.offset;
    for (int64_t axis = ndim - 1; axis >= 0; --axis) {
      const auto [quotient, coordinate] = dims[axis].split(rest);
      out[before * ndim + axis] = coordinate + base;
      rest = quotient;
    }
  }

  const uint8_t* mask;
  int64_t ndim, count, base;
  int64_t* out;
  Divisor dims[STW_MAX_NDIM];
};

}  // namespace

void run(Stream& stream, const stw_scan_args& args) {
  const Axis axis(args.outer, args.length, args.inner);
  if (is_floating(args.dtype)) return scan_axis(stream, RunningSum<double>{args}, axis);
  scan_axis(stream, RunningSum<int64_t>{args}, axis);
}

void run(Stream& stream, const stw_segment_scan_args& args) {
  int64_t* labels = stream.scratch<int64_t>(args.segments.members);
  const stw_labeling labeling = {args.segments, labels};
  run(stream, stw_label_segments_args{&labeling, 1});
  scan_axis(stream, RunningSumBySegment{args, labels}, {1, args.segments.members, 1});
}

void run(Stream& stream, const stw_compact_args& args) {
  if (args.count * args.ndim == 0) return;
  Compacting compacting = {static_cast<const uint8_t*>(args.mask), args.ndim, args.count, args.base,
                           args.out};
  std::transform(args.shape, args.shape + args.ndim, compacting.dims,
                 [](int64_t dim) { return Divisor(dim); });
  scan_axis(
      stream, compacting,
      {1, std::accumulate(args.shape, args.shape + args.ndim, int64_t{1}, std::multiplies()), 1});
}

}  // namespace stw::cuda
