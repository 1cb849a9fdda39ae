// Shape rules that running a node and lowering it share. They carry an unknown size, -1, along.
#pragma once

#include "onnx/operators/call.hpp"

namespace stw::graph::onnx {

// In earlier opsets, a softmax spans all the axes from its own on.
constexpr int64_t kFirstSoftmaxAlongOneAxis = 13;

// The axes [first, last) that a Shape node lists.
std::pair<int64_t, int64_t> listed_axes(const Attributes& attributes, int64_t ndim);

// With no `axes`, every axis of size 1 goes.
Shape squeezed(const Shape& shape, std::span<const int64_t> axes);
Shape unsqueezed(const Shape& shape, std::span<const int64_t> axes);
// With no `axes`, over all of them.
Shape reduced(const Shape& shape, std::span<const int64_t> axes, bool keep_axes);
// A Reshape's `wanted`, in which 0 stands for the size of `shape` in that place.
Shape with_zeros_copied(Shape wanted, const Shape& shape);
// Where Flatten cuts.
int64_t flatten_axis(const Attributes& attributes, const Shape& shape);

// One axis of a Slice, in the terms of `ops::slice`.
struct Cut {
  int64_t axis, start, stop, step;
};
struct Cuts {
  Integers starts, ends, axes, steps;

  // Checks that they fit together and fit the shape.
  size_t count(const Shape& shape) const;
  Cut at(size_t place, const Shape& shape) const;
};

}  // namespace stw::graph::onnx
