// The tests' own tensor: packed f64 values on the host, and the type that they stand for.
#pragma once

#include <string>

#include "support/numbers.hpp"

namespace strewn::tests {

using Shape = std::vector<int64_t>;

struct Array {
  Array() = default;  // a missing operand
  Array(stw_dtype type, Shape extents, double value = 0);
  Array(stw_dtype type, Shape extents, Values elements);

  bool missing() const { return dtype == 0; }
  int64_t size() const { return std::ssize(values); }
  int64_t ndim() const { return std::ssize(shape); }
  double operator[](int64_t i) const { return values[i]; }
  double& operator[](int64_t i) { return values[i]; }
  int64_t index(int64_t i) const { return static_cast<int64_t>(values[i]); }

  // The value before finite differences nudged it. Reference loops compare these, so that a nudge
  // never changes which of two equals wins, and read them where no gradient flows.
  double steady(int64_t i) const { return before_nudge.empty() ? values[i] : before_nudge[i]; }

  stw_dtype dtype = 0;
  Shape shape;
  Values values;
  Values before_nudge;
  // Indices, offsets and positions. They count from 0 here, and from the index base in a tensor.
  bool positions = false;
};
using Arrays = std::vector<Array>;

Array as_positions(Array array);

int64_t size_of(const Shape& shape);
Shape joined(Shape front, const Shape& back);
Shape axes_before(const Shape& shape, int64_t axis);
Shape axes_from(const Shape& shape, int64_t axis);
Shape with_extent(Shape shape, int64_t axis, int64_t extent);
std::string shape_text(const Shape& shape);

// A shape seen as [outer, extent, inner] around one axis, which may count from the end.
struct Lanes {
  Lanes(const Shape& shape, int64_t signed_axis);
  int64_t count() const { return outer * inner; }
  int64_t address(int64_t lane, int64_t step) const {
    return (lane / inner * extent + step) * inner + lane % inner;
  }

  int64_t axis;
  int64_t outer;
  int64_t extent;
  int64_t inner;
};

}  // namespace strewn::tests
