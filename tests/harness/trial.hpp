// What a case is drawn from: a seed, an element type, an index base and sizes.
#pragma once

#include <strewn/operators.h>

#include "support/draw.hpp"

namespace strewn::tests {

enum class Scale : uint8_t {
  kSmall,  // any rank and axis
  kWide,   // a few rows of each width
  kLarge   // enough to be shared among threads
};

// A table of `rows` by `width`, and `count` indices into it.
struct Sizes {
  int64_t rows = 0;
  int64_t count = 0;
  int64_t width = 0;
};

struct ShapeAndAxis {
  int64_t extent() const { return Lanes(shape, axis).extent; }

  Shape shape;
  int64_t axis;
};

class Trial : public Draw, public Sizes {
 public:
  // A small trial draws its own sizes, and a wide one all but the width.
  Trial(uint64_t seed, stw_dtype type, Scale size_class, const Sizes& sizes);

  bool small() const { return scale == Scale::kSmall; }

  // Any shape if the trial is small, and otherwise the table's.
  Shape any_shape(int64_t least_ndim = 0);
  // Such a shape, with any of its axes.
  ShapeAndAxis any_axis();
  // The same, but one time in eight with enough long lanes for each to keep its own list of
  // indices.
  ShapeAndAxis axis_with_lists();
  // A shape with the axis to index: the table's rows, with an outer axis now and then.
  ShapeAndAxis indexed_axis();
  // The shape of indices, with at most `most_ndim` axes.
  Shape index_shape(int64_t most_ndim);

  // Any mode that can index axes of these extents.
  stw_index_mode mode(const Shape& limits);
  // Indices that the mode accepts, negative and distant ones included. Element i addresses an axis
  // of `limits[i % size]`.
  Array indices(const Shape& shape, const Shape& limits, stw_index_mode index_mode);

  // Values of the trial's type that suit a reduction of up to `terms` of them.
  Array members(const Shape& shape, stw_reduce reduce, int64_t terms);

  stw_dtype dtype;
  Scale scale;
  int64_t base;
};

}  // namespace strewn::tests
