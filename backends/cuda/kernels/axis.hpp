// Reductions and scans along the middle axis of [outer, length, inner]. Both are trees that depend
// only on the shape, so floating-point results are deterministic, which CUB's scan is not.
//
// An `Operation` has a `State` whose zero is neutral, `read(place)`, and `combine(earlier, later)`.
#pragma once

#include "cuda/kernels/for_each.hpp"

namespace stw::cuda {

struct Place {
  int64_t outer, along, inner;
  int64_t offset;  // in the contiguous array
};

class Axis {
 public:
  // A thread takes this many elements at each level of a tree.
  static constexpr int64_t kPart = 32;

  Axis(int64_t outer, int64_t length, int64_t inner)
      : outer_(outer), length_(length), inner_(inner) {}

  STW_PORTABLE int64_t length() const { return length_.value(); }
  int64_t size() const { return outer_ * length() * inner_.value(); }
  Axis parts() const {
    return {outer_, std::max<int64_t>(divide_up(length(), kPart), 1), inner_.value()};
  }

  __device__ Place operator[](int64_t offset) const {
    const auto [line, inner] = inner_.split(offset);
    const auto [outer, along] = length_.split(line);
    return {outer, along, inner, offset};
  }

  // The position `along` on the axis, with the outer and inner coordinates of `other`.
  __device__ Place at(const Place& other, int64_t along) const {
    return {other.outer, along, other.inner,
            (other.outer * length() + along) * inner_.value() + other.inner};
  }

 private:
  int64_t outer_;
  Divisor length_, inner_;
};

// `combine` must commute, since each thread takes every n-th element so that a warp's reads
// coalesce. The operation's `write(offset, state)` gets each result.
template <class Operation>
void reduce_axis(Stream& stream, const Operation& operation, Axis axis) {
  using State = typename Operation::State;
  for (const State* states = nullptr;;) {
    const Axis parts = axis.parts();
    State* totals = parts.length() > 1 ? stream.scratch<State>(parts.size()) : nullptr;
    for_each(stream, parts.size(), [=] __device__(int64_t item) {
      const Place part = parts[item];
      State total = {};
      for (int64_t along = part.along; along < axis.length(); along += parts.length()) {
        const Place place = axis.at(part, along);
        total = operation.combine(total, states ? states[place.offset] : operation.read(place));
      }
      if (totals) {
        totals[item] = total;
      } else {
        operation.write(item, total);
      }
    });
    if (!totals) return;
    states = totals;
    axis = parts;
  }
}

// The operation's `write(place, before, after)` gets each element's exclusive and inclusive total.
// With `states`, those are scanned instead, in place and exclusively.
template <class Operation>
void scan_axis(Stream& stream, const Operation& operation, const Axis& axis,
               typename Operation::State* states = nullptr) {
  using State = typename Operation::State;
  const Axis parts = axis.parts();
  State* starts = parts.length() > 1 ? stream.scratch<State>(parts.size()) : nullptr;
  for (const bool writing : {false, true}) {
    if (!writing && !starts) continue;
    for_each(stream, parts.size(), [=] __device__(int64_t item) {
      const Place part = parts[item];
      State total = writing && starts ? starts[item] : State{};
      const int64_t first = part.along * Axis::kPart;
      for (int64_t along = first; along < first + Axis::kPart && along < axis.length(); ++along) {
        const Place place = axis.at(part, along);
        const State before = total;
        total = operation.combine(total, states ? states[place.offset] : operation.read(place));
        if (writing && states) states[place.offset] = before;
        if (writing && !states) operation.write(place, before, total);
      }
      if (!writing) starts[item] = total;
    });
    if (!writing) scan_axis(stream, operation, parts, starts);
  }
}

}  // namespace stw::cuda
